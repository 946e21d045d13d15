import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allOf } from '../../../shared/base/collections.js';
import { readCommits } from '../../../shared/output/read-commits.js';
import { type Snapshot, withSnapshot } from '../../../shared/output/snapshot.js';
import { commit, keyed } from '../../support/sealed.js';
import { collect } from '../../support/stores.js';
import { memoryStore } from '../../support/upkeep.js';

const rowsOf = async (snapshot: Snapshot) => (await allOf(snapshot())).map((line) => JSON.parse(line));

test('the latest rows are those of the live keys, after any history', async () => {
  const key = fc.constantFrom('a', 'A', '', '\ud800', '\ud801', 'a\0b', '"_weir":{"key":');
  const changes = fc.uniqueArray(fc.tuple(key, fc.boolean()), { selector: ([name]) => name, minLength: 1 });
  const holds = fc.asyncProperty(fc.array(changes, { maxLength: 6 }), async (history) => {
    const store = memoryStore();
    const live = new Map<string, number>();
    for (const [step, some] of history.entries()) {
      await commit(
        store,
        some.map(([name, isKept]) => [name, isKept ? JSON.stringify({ step }) : null]),
      );
      for (const [name, isKept] of some) isKept ? live.set(name, step) : live.delete(name);
    }
    const rows = await withSnapshot(store, 's', { latest: true }, rowsOf);
    expect(new Map(rows.map(({ step, _weir }) => [_weir.key, step]))).toEqual(live);
    expect(rows).toHaveLength(live.size);
  });
  await fc.assert(holds, { seed: 1, numRuns: 60 });
});

test.each([
  [true, [2, 3]],
  [false, [1, 2, 3]],
])('a commit that lands meanwhile changes nothing (latest: %s)', async (latest, values) => {
  const store = memoryStore();
  await commit(store, keyed('{"v":1}', '{"v":2}'));
  await commit(store, keyed('{"v":3}'));
  const rows = await withSnapshot(store, 's', { latest }, async (snapshot) => {
    await commit(store, [...keyed('{"v":4}'), [2, null], [3, '{"v":5}']]);
    return rowsOf(snapshot);
  });
  expect(rows.map(({ v }) => v)).toEqual(values);
});

test('each commit is read with its own rows, from any commit onward', async () => {
  const store = memoryStore();
  await commit(store, keyed('{}', '{}', '{}', '{}'));
  await commit(store, [['absent', null]]);
  await commit(store, [[2, null]]);
  const from = async (number: number) =>
    (await collect(readCommits(store, 's', number))).map((each) => [
      each.commit,
      each.rows.map((row) => row._weir.seq),
    ]);
  const all = [
    [1, [1, 2, 3, 4]],
    [2, []],
    [3, [5]],
  ];
  for (const number of [1, 2, 3, 4]) expect(await from(number)).toEqual(all.slice(number - 1));
  await expect(from(5)).rejects.toThrow('its next is 4. If it was reset');
  await expect(from(0)).rejects.toThrow('numbered from 1');
});
