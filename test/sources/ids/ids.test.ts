import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../bench/drift/moving-list.mjs';
import { readGaps, writeGaps } from '../../../shared/sources/ids/gaps.js';
import { merge, outside, type Range } from '../../../shared/sources/ids/ranges.js';
import { API, type Asked, answer, NOW, range, rowsOf, sourceOf, streamOf, walk } from '../../support/walk.js';

const HOUR = 3_600_000;
const single = { type: 'ids', request: { url: `${API}/item/{id}` }, latest: { url: `${API}/max` } };
const ranged = { ...single, request: { url: `${API}/items`, params: { from: '{from}', to: '{to}' } }, step: 10 };
const asks = (asked: Asked[]) =>
  asked.map(({ path, query }) => (query.from ? `${query.from}-${query.to}` : path.split('/').at(-1)));

const items =
  (max: number, absent: number[] = []) =>
  ({ path, query }: Asked) => {
    if (path === '/max') return max;
    if (path === '/items') return rowsOf(Number(query.from), Number(query.to)).filter(({ id }) => !absent.includes(id));
    const id = Number(path.slice('/item/'.length));
    return absent.includes(id) ? answer(null, id % 2 ? 404 : 200) : { id };
  };

test('a later walk asks for new ids and gaps, and drops a gap once it has asked for it at the age of recheck', async () => {
  const first = await walk(single, items(8, [2, 3, 6]));
  const since = new Date(NOW).toISOString();
  expect([first.cursor, first.counts]).toEqual([{ highest: '8', gaps: [{ since, ids: '2-3,6' }] }, { gaps: 3 }]);

  const second = await walk(single, items(10, [2, 6, 9]), { cursor: first.cursor, startedAt: NOW + 20 * HOUR });
  expect([asks(second.asked), second.ids]).toEqual([
    ['max', '2', '3', '6', '9', '10'],
    [3, 10],
  ]);

  const third = await walk(single, items(4, [2, 9]), { cursor: second.cursor, startedAt: NOW + 25 * HOUR });
  expect([asks(third.asked), third.ids]).toEqual([['max', '2', '6', '9'], [6]]);
  expect(third.cursor).toEqual({ highest: '10', gaps: [{ since: new Date(NOW + 20 * HOUR).toISOString(), ids: '9' }] });
});

test('ranges find their gaps, and ask again for near ones together', async () => {
  const first = await walk(ranged, items(25, [3, 9, 11, 24]));
  expect(asks(first.asked)).toEqual(['max', '1-10', '11-20', '21-25']);
  const second = await walk(ranged, items(25), { cursor: first.cursor });
  expect([asks(second.asked), second.cursor]).toEqual([['max', '3-11', '24-24'], { highest: '25', gaps: [] }]);
});

test('ids keep every digit', async () => {
  const config = { ...single, latest: undefined, from: '9007199254740992', to: '9007199254740993' };
  const { asked, cursor } = await walk(config, () => null);
  expect([asks(asked), cursor.highest]).toEqual([['9007199254740992', '9007199254740993'], '9007199254740993']);
});

test('a full walk keeps the old gaps that it did not ask for', async () => {
  const since = new Date(NOW - 48 * HOUR).toISOString();
  const cursor = { highest: '8', gaps: [{ since, ids: '2,6' }] };
  const full = await walk(single, items(4, [2]), { cursor, mode: 'full' });
  expect(full.cursor).toEqual({ highest: '8', gaps: [{ since, ids: '6' }] });
});

test('a long range opens a block at a time', async () => {
  const { ids, asked, mostOpen, cursor } = await walk(single, items(4500));
  expect([ids.length, asked.length, cursor.highest]).toEqual([4500, 4501, '4500']);
  expect(mostOpen).toBeLessThanOrEqual(2000);
});

test('a backfill asks for its range, and a full walk marks ids that were no longer asked for', async () => {
  const cursor = { highest: '3', gaps: [{ since: new Date(NOW).toISOString(), ids: '2' }] };
  expect(
    asks((await walk(single, items(9), { cursor, mode: 'backfill', range: { from: '5', to: '6' } })).asked),
  ).toEqual(['5', '6']);
  expect((await walk(single, items(4), { cursor, mode: 'full' })).late).toEqual(['1', '3']);
});

test('only a 404, a 410, a null or a rule makes a gap', async () => {
  const server = ({ path }: Asked) => (path === '/max' ? 1 : answer('private', 403));
  await expect(walk(single, server)).rejects.toThrow('HTTP 403: private');
  expect((await walk({ ...single, responses: [{ status: 403, means: 'end' }] }, server)).counts).toEqual({ gaps: 1 });
  await expect(walk(single, () => ({ max: 1 }))).rejects.toThrow('The body of `latest` is not a whole number');
});

test('gaps come back as they were stored', () => {
  const bounds = fc.array(fc.tuple(fc.bigInt(0n, 2n ** 64n), fc.bigInt(0n, 9n)), {
    minLength: 1,
    maxLength: 300,
    size: 'max',
  });
  const property = fc.property(bounds, (pairs) => {
    const groups = [{ since: NOW, ranges: merge(pairs.map(([first, more]) => [first, first + more])) }];
    expect(readGaps({ gaps: writeGaps(groups) })).toEqual(groups);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['one walk', 1, 200_000],
  ['many walks', 400, 2],
])('the gaps of %s stay under the limit of a cursor, and none is forgotten', (_name, walks, each) => {
  const pick = seeded(1);
  let id = 0n;
  const gap = (): Range => {
    id += BigInt(2 + pick(30));
    return [id, id];
  };
  const groups = range(1, walks).map((since) => ({ since, ranges: Array.from({ length: each }, gap) }));
  const gaps = writeGaps(groups);
  expect(JSON.stringify(gaps).length).toBeLessThan(100_000);
  const kept = merge(readGaps({ gaps }).flatMap(({ ranges }) => ranges));
  expect(groups.flatMap(({ ranges }) => ranges).flatMap((wanted) => outside(kept, wanted))).toEqual([]);
});

test('the cursor can be set, and rebuilt from rows', async () => {
  const { cursors } = (await sourceOf(single)).source;
  const rows = [5, 1, 2].map((id, seq) => ({ seq, key: '', op: 'insert' as const, value: { id } }));
  const rebuilt = await cursors?.rebuild(streamOf(rows), NOW);
  expect(rebuilt).toEqual({ highest: '5', gaps: [{ since: new Date(NOW).toISOString(), ids: '3-4' }] });
  expect(cursors?.parse(JSON.stringify(rebuilt))).toEqual(rebuilt);
  expect(cursors?.parse('12')).toEqual({ highest: '12', gaps: [] });
  expect(() => cursors?.parse('twelve')).toThrow('highest id');
});
