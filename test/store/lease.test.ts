import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { changeRow, readRow } from '../../shared/store/change-row.js';
import { ifNobodyElse, isHeld, type Leased } from '../../shared/store/lease.js';
import { embeddedStore, scratchFolder } from '../support/stores.js';

const KEY = { pk: 's#state', sk: 'keeper' };
const NEVER = new AbortController().signal;

function newHolder() {
  const store = embeddedStore(join(scratchFolder(), 'store'));
  const tuning = { leaseMs: 60_000, watchMs: 5, renewAfterMs: 0 };
  return { ...store, table: { ...store.table }, tuning, log: vi.fn() };
}

test('a renewal that fails is logged once, tells the work to stop, and is made good by a later one', async () => {
  const holder = newHolder();
  const leaseEnd = async () => (await readRow<Leased>(holder, KEY))?.value.lease?.until;
  await ifNobodyElse(holder, KEY, NEVER, async (signal) => {
    const error = new Error('the disk is full');
    vi.spyOn(holder.table, 'write').mockRejectedValueOnce(error).mockRejectedValueOnce(error);
    await once(signal, 'abort');
    const before = await leaseEnd();
    await expect.poll(leaseEnd, { timeout: 20_000 }).toBeGreaterThan(before ?? Infinity);
  });
  expect(holder.log.mock.calls).toEqual([
    ['warn', 'A lease could not be renewed.', { row: 's#state keeper', error: 'the disk is full' }],
  ]);
  expect(await leaseEnd()).toBeUndefined();
});

test('a holder whose lease was taken over is told to stop, and leaves the new lease alone', async () => {
  const holder = newHolder();
  const lease = { token: 'another', until: Date.now() + 60_000 };
  await ifNobodyElse(holder, KEY, NEVER, async (signal) => {
    await Promise.all([once(signal, 'abort'), changeRow(holder, KEY, () => ({ lease }))]);
  });
  expect(await ifNobodyElse(holder, KEY, NEVER, async () => {})).toBe(false);
  expect((await readRow(holder, KEY))?.value).toEqual({ lease });
});

test.each([{ holder: 'an OAuth row' }, { token: 'a robots.txt row' }])(
  'a lease of 0.1.0 holds until it ends: %j',
  (old) => {
    const row = { lease: { ...old, until: 10_000 } } as Leased;
    const at = (now: number) => ({ clock: { now: () => now, sleep: async () => {} } });
    expect([isHeld(row, at(9_999), 10_000), isHeld(row, at(10_000), 10_000)]).toEqual([true, false]);
  },
);
