import { expect, test } from 'vitest';
import { projectionOf, refuseSharedTables } from '../../infra/constructs/athena.js';
import type { ShardBy } from '../../shared/base/options/source-options.js';
import { shardFolders } from '../../shared/output/shard-folder.js';

const MINUTE = 60_000;

function isProjected(value: string, { type, range = '', digits }: Record<string, string>) {
  const [first, last] = range.split(',');
  if (type === 'date') return /^\d{4}-\d\d-\d\d$/.test(value) && value >= first;
  return type === 'injected' || (value.length === Number(digits) && +value >= +first && +value <= +last);
}

test.each<ShardBy>([
  { kind: 'fetch', every: 'day' },
  { kind: 'fetch', every: 'hour' },
  ...[1, 15, 90, 360, 1440, 2160, 10_080].map(
    (every): ShardBy => ({ kind: 'time', field: 't', everyMs: every * MINUTE }),
  ),
  { kind: 'id', field: 'id', every: 1000 },
])('the projection for %j names the folders that the sealer writes', (by) => {
  const projection = projectionOf(by);
  for (const record of [{ t: '1999-12-31T23:59:59Z', id: -5 }, { t: '2026-01-01T00:00:00Z', id: 1e15 }, undefined]) {
    const folder = shardFolders(by, 'UTC')(record, Date.parse('2026-12-25T23:59:00Z'));
    // Athena reads the folders below a partition's own.
    const parts = folder
      .replace(/\/minute=.*/, '')
      .split('/')
      .map((part) => part.split('='));
    expect(parts.map(([column]) => column)).toEqual(Object.keys(projection));
    expect(parts.filter(([column, value]) => !isProjected(value, projection[column]))).toEqual([]);
  }
});

test('minute folders project fewer than the million partitions that a query may read', () => {
  const { dt, ...others } = projectionOf({ kind: 'time', field: 't', everyMs: MINUTE });
  expect(dt.range).toBe('1970-01-01,NOW+10YEARS');
  const daysTo2080 = 110 * 366;
  const count = Object.values(others).reduce((all, { range }) => all * (+range.split(',')[1] + 1), daysTo2080);
  expect(count).toBeLessThan(1_000_000);
});

test.each([
  ['a-b', 'A_b'],
  ['a', 'a_latest'],
])('%s and %s may not share a table', (...sources) => {
  expect(() => refuseSharedTables(sources)).toThrow(/would both have the Glue table.*aws.glue/);
});
