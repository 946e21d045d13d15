import { expect, test } from 'vitest';
import type { JsonObject } from '../../../shared/base/records/json.js';
import { API, type Asked, answer, walk } from '../../support/walk.js';

const child = { parent: 'issues', request: { url: `${API}/issues/{parent.id}/comments` } };
const sealed = (...rows: [key: string, value?: JsonObject][]) =>
  rows.map(([key, value], at) => ({
    seq: at + 1,
    key,
    op: value ? ('insert' as const) : ('delete' as const),
    value: value ?? {},
  }));
const comments = ({ path }: Asked) => [{ id: path, at: '2026-03-01T00:00:00Z' }];
const parents = (asked: Asked[]) => asked.map(({ path }) => path.split('/')[2]);
const history = sealed(['1', { id: 1 }], ['2', { id: 2 }], ['3', { id: 3 }], ['2'], ['1', { id: 1, edited: true }]);

test('a full walk asks once for each live record, and a later one only for those that are new or changed', async () => {
  const first = await walk(child, comments, { parentRows: history });
  expect([parents(first.asked), first.cursor]).toEqual([['1', '3'], { parent: { seq: 5, key: '1' } }]);
  const idle = await walk(child, comments, { parentRows: history, cursor: first.cursor });
  expect([idle.asked, idle.cursor]).toEqual([[], first.cursor]);
  const later = await walk(child, comments, { parentRows: history, cursor: { parent: { seq: 3, key: '3' } } });
  expect(parents(later.asked)).toEqual(['1']);
});

test('a parent that was reset is followed from its start', async () => {
  for (const parent of [
    { seq: 9, key: '1' },
    { seq: 3, key: 'other' },
  ]) {
    expect(parents((await walk(child, comments, { parentRows: history, cursor: { parent } })).asked)).toEqual([
      '1',
      '3',
    ]);
  }
});

test('with a time cursor every parent is asked, and a new one from the start', async () => {
  const config = { ...child, incremental: { field: 'at', param: 'since', lookback: '0s' } };
  const cursor = { time: '2026-03-02T00:00:00Z', parent: { seq: 2, key: '2' } };
  const result = await walk(config, comments, { parentRows: history, cursor });
  expect(result.asked.map(({ query }) => query.since)).toEqual([cursor.time, undefined]);
  expect(result.cursor).toEqual({ time: cursor.time, parent: { seq: 5, key: '1' } });
});

test('a value stays text wherever it is put', async () => {
  const name = 'a/b?c=d&e#"{parent.id}\\';
  const request = {
    url: `${API}/users/{parent.name}?q={parent.name}`,
    params: { also: 'is:{parent.name}' },
    headers: { 'x-user': '{parent.name}' },
    json: { id: '{parent.id}', query: '{ user(name: "{parent.name}") {id} }' },
  };
  const { asked } = await walk({ ...child, request }, () => [], { parentRows: sealed(['1', { id: 7, name }]) });
  expect(asked[0]).toMatchObject({
    path: `/users/${encodeURIComponent(name)}`,
    query: { q: name, also: `is:${name}` },
    headers: { 'x-user': name },
    json: { id: 7, query: `{ user(name: ${JSON.stringify(name)}) {id} }` },
  });
});

test.each([
  [{ id: '..' }, 'cannot be part of a URL'],
  [{ number: 1 }, 'record "k" has no field to fill {parent.id}'],
])('the record %j fails its own task', async (value, message) => {
  const asked: string[] = [];
  const server = ({ path }: Asked) => asked.push(path) && [];
  await expect(walk(child, server, { parentRows: sealed(['1', { id: 1 }], ['k', value]) })).rejects.toThrow(message);
  expect(asked).toEqual(['/issues/1/comments']);
});

test('a null is not asked for, and a parent that is gone is counted', async () => {
  const { asked, counts, cursor } = await walk(child, ({ path }) => (path.includes('2') ? answer('', 404) : []), {
    parentRows: sealed(['1', { id: null }], ['2', { id: 2 }], ['3', { id: 3 }]),
  });
  expect([parents(asked), counts, cursor.parent.seq]).toEqual([['2', '3'], { notFound: 1 }, 3]);
});

test("fields of the parent can join a child's key", async () => {
  const config = { ...child, fromParent: { issue: 'id' }, key: ['issue', 'line'] };
  const { records } = await walk(config, () => [{ line: 1 }], { parentRows: history });
  expect([...records.keys()]).toEqual(['[1,1]', '[3,1]']);
});
