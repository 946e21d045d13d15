import { expect, test } from 'vitest';
import { formatUsd } from '../../../shared/base/display.js';
import { itemBytes } from '../../../shared/store/backends/aws/item-size.js';
import { meteredStore } from '../../../shared/store/backends/aws/metered-store.js';
import { createMeter } from '../../../shared/store/meter/meter.js';
import { billLines, priceOf } from '../../../shared/store/meter/prices.js';
import { delivery } from '../../../shared/store/meter/units.js';
import type { Listing } from '../../../shared/store/ports/table.js';
import { collect, embeddedStore } from '../../support/stores.js';

function counting() {
  let counts: Record<string, number> = {};
  const store = meteredStore({ ...embeddedStore(), events: { publish: async () => {} } }, (item, quantity) => {
    if (quantity > 0) counts[item] = (counts[item] ?? 0) + quantity;
  });
  async function used(work: () => Promise<unknown>) {
    counts = {};
    await work();
    return counts;
  }
  return { ...store, used };
}

/** With no listing, its item has exactly this size: the names pk, sk, r and v, three letters, and two quotes. */
const row = (sk: string, rev: string, bytes: number, listing?: Listing) => ({
  pk: 'p',
  sk,
  rev,
  value: 'x'.repeat(bytes - 11),
  listing,
});

test('an item is as large as its names and values, in UTF-8', () => {
  expect(itemBytes(row('a', '1', 100))).toBe(100);
  expect(itemBytes({ ...row('a', '1', 11, { list: 'ab', order: 'c' }), value: 'é', expiresAt: 1 })).toBe(25);
});

test('a write costs a unit for each started kB of the larger of the two rows, and a failed one counts', async () => {
  const { table, used } = counting();
  const put = (rev: string, bytes: number, over: string | null) =>
    used(() => table.write([{ put: row('a', rev, bytes), over }]));
  expect(await put('1', 1024, null)).toEqual({ tableWrites: 1 });
  expect(await put('2', 1025, '1')).toEqual({ tableWrites: 2 });
  expect(await put('3', 3000, '1')).toEqual({ failedWrites: 3 });
  expect(await put('4', 20, '2')).toEqual({ tableWrites: 2 });
  expect(await put('5', 20, '4')).toEqual({ tableWrites: 1 });
});

test('the index is billed for entering, moving and leaving, and not for staying', async () => {
  const { table, used } = counting();
  const put = (rev: string, over: string | null, order?: string) =>
    used(() => table.write([{ put: row('a', rev, 20, order ? { list: 'l', order } : undefined), over }]));
  expect(await put('1', null, 'x')).toEqual({ tableWrites: 1, indexWrites: 1 });
  expect(await put('2', '1', 'x')).toEqual({ tableWrites: 1 });
  expect(await put('3', '2', 'y')).toEqual({ tableWrites: 1, indexWrites: 2 });
  expect(await used(() => collect(table.list('l')))).toEqual({ tableReads: 0.5 });
  expect(await put('4', '3')).toEqual({ tableWrites: 1, indexWrites: 1 });
  await put('5', '4', 'x');
  expect(await used(() => table.remove([{ pk: 'p', sk: 'a' }]))).toEqual({ tableWrites: 1, indexWrites: 1 });
});

test('a read is billed by the item, a miss too, and a scan by the page', async () => {
  const { table, used } = counting();
  await table.write([row('a', '1', 4097), row('b', '1', 100), row('c', '1', 100)].map((put) => ({ put, over: null })));
  const keys = [...'abbcz'].map((sk) => ({ pk: 'p', sk }));
  expect(await used(() => table.read(keys))).toEqual({ tableReads: 5 });
  expect(await used(() => table.read(keys, { stale: true }))).toEqual({ tableReads: 2.5 });
  expect(await used(() => collect(table.scan('p')))).toEqual({ tableReads: 2 });
  expect(await used(() => collect(table.scan('none')))).toEqual({ tableReads: 1 });
});

test('SQS is billed by the call of ten and by 64 kB, S3 by the call, and events one by one', async () => {
  const { queue, blobs, events, used } = counting();
  const send = (count: number, bytes: number) =>
    used(() => queue.send(Array.from({ length: count }, () => ({ body: 'x'.repeat(bytes) }))));
  expect(await send(11, 10)).toEqual({ sqsRequests: 2 });
  expect(await send(2, 32_769)).toEqual({ sqsRequests: 2 });
  expect(delivery(65_537)).toMatchObject({ sqsRequests: 3, lambdaInvocations: 1 });
  const everyCall = async () => {
    await blobs.put('f/a', Buffer.from('a'));
    await blobs.copy('f/a', 'f/b');
    await blobs.get('f/b');
    await collect(blobs.list('f/'));
    await blobs.remove(['f/a', 'f/b']);
    await blobs.remove([]);
    await events?.publish([1, 2].map(() => ({ type: 'Run Finished', detail: {} })));
  };
  expect(await used(everyCall)).toEqual({ s3Writes: 4, s3Reads: 1, events: 2 });
});

test('tabs that are open together keep their own counts and share the time, and the first has the cold start', async () => {
  let time = 0;
  const meter = createMeter({ now: () => time }, 512, 1_000);
  const tab = (reads: number) => {
    let end = () => {};
    const usage = meter.onTab({}, async () => {
      await new Promise<void>((resolve) => {
        end = resolve;
      });
      meter.count('tableReads', reads);
      return [meter.take(), meter.take()];
    });
    return () => Promise.resolve(end()).then(() => usage);
  };
  const first = tab(1);
  time += 2_000;
  const second = tab(10);
  meter.count('tableReads', 100);
  time += 4_000;
  const nothing = { tableReads: 0, lambdaGbSeconds: 0 };
  expect(await first()).toMatchObject([{ tableReads: 1, lambdaGbSeconds: (1 + 2 + 2) / 2 }, nothing]);
  time += 6_000;
  expect(await second()).toMatchObject([{ tableReads: 10, lambdaGbSeconds: (2 + 6) / 2 }, nothing]);
});

test('a bill has a line for each thing used, and their sum', () => {
  const used = { tableWrites: 2e6, s3Writes: 1_000, lambdaGbSeconds: 0, logBytes: 2 ** 29 };
  expect(billLines(used).map(({ item, usd }) => `${item} ${usd}`)).toEqual([
    'tableWrites 1.25',
    's3Writes 0.005',
    'logBytes 0.25',
  ]);
  expect(priceOf(used)).toBe(1.505);
  expect([0, 0.000012345, 0.5, 0.625, 4.978, 10].map(formatUsd).join(' ')).toBe(
    '$0.00 $0.0000123 $0.50 $0.625 $4.98 $10.00',
  );
});
