// An incremental source on a schedule, for the functions in this process and for a deployed stack alike.
import { expect, vi } from 'vitest';
import type { Handler } from './origin.js';

const hour = (count: number) => new Date(Date.UTC(2024, 0, 1, count)).toISOString().replace('.000', '');

interface Platform {
  fire(time: string): Promise<unknown>;
  /** Newest first. */
  runs(): Promise<unknown[]>;
  /** Each row as `op key`, in order. */
  changes(): Promise<string[]>;
}

export function growingOrders() {
  const orders = Array.from({ length: 25 }, (_, at) => ({ id: at + 1, updated_at: hour(at + 1) }));
  const served: { since: string | null; ids: number[] }[] = [];

  const handle: Handler = (_request, response, { searchParams }) => {
    const since = searchParams.get('since');
    const rest = orders.filter((it) => it.updated_at >= (since ?? '') && it.id > Number(searchParams.get('after')));
    const data = rest.slice(0, 10);
    served.push({ since, ids: data.map(({ id }) => id) });
    response.end(JSON.stringify({ data, more: rest.length > data.length }));
  };

  const source = (url: string) => ({
    type: 'api',
    request: { url },
    records: 'data',
    paginate: { type: 'after', param: 'after', hasMorePath: 'more' },
    incremental: { field: 'updated_at', param: 'since' },
    rate: 'unlimited',
    // So rare that only the events which `check` sends start a run.
    schedule: '0 3 29 2 *',
  });

  async function check({ fire, runs, changes }: Platform) {
    const newestRun = (wanted: object) =>
      vi.waitFor(async () => expect((await runs())[0]).toMatchObject(wanted), { timeout: 50_000, interval: 250 });
    await fire('2032-02-29T03:00:00Z');
    await newestRun({ status: 'complete', mode: 'full', inserts: 25 });

    served.length = 0;
    orders[3] = { id: 4, updated_at: hour(27) };
    orders.push({ id: 26, updated_at: hour(26) });
    await fire('2036-02-29T03:00:00Z');
    await newestRun({ id: expect.stringMatching(/^2036/), status: 'complete', mode: 'incremental' });
    // Order 25 is within the lookback, so it comes again and is not written again.
    expect(served).toEqual([{ since: '2024-01-02T00:55:00Z', ids: [4, 25, 26] }]);
    expect((await changes()).slice(25)).toEqual(['update 4', 'insert 26']);
  }

  return { handle, source, check };
}
