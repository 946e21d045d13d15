// Keys that several records or parents share, and children that follow their parents, through the built command.
import { expect, test } from 'vitest';
import { serve } from '../../support/origin.js';
import { createProject, jsonLines } from '../../support/project.js';

/** `lists` holds each parent's children by its id, and may be changed between runs. */
async function family(lists: Record<string, object[]>, child: object = {}) {
  const { url } = await serve((_request, response, { pathname }) =>
    response.end(
      JSON.stringify(pathname === '/' ? Object.keys(lists).map((id) => ({ id })) : lists[pathname.slice(1)]),
    ),
  );
  const api = { type: 'api', rate: 'unlimited', deletes: true };
  const project = createProject({
    sources: {
      p: { ...api, request: { url } },
      s: { ...api, parent: 'p', request: { url: `${url}/{parent.id}` }, ...child },
    },
  });
  const run = async (...args: string[]) =>
    jsonLines((await project.start('run', '--json', ...args).done).stdout).findLast(({ source }) => source === 's');
  const changes = (from = 0) =>
    project
      .rows('s')
      .slice(from)
      .map(({ _weir, ...record }) => ({ op: _weir.op, ...record }));
  return { run, changes };
}

test('different records under one key are a doubt, in one response and under two parents', async () => {
  const lists: Record<string, object[]> = { a: [{ id: 1, repo: { name: 'a' } }] };
  const { run, changes } = await family(lists);
  expect((await run('s')).doubts).toMatchObject([{ kind: 'parent-incomplete' }]);
  await run();
  const doubts = [{ kind: 'shared-key', message: expect.stringMatching(/"1".*`repo.name`/) }];
  lists.b = [{ id: 1, repo: { name: 'b' } }];
  expect(await run()).toMatchObject({ status: 'partial', counts: { conflicts: 1 }, doubts });
  lists.a.push(...lists.b.splice(0));
  expect(await run()).toMatchObject({ status: 'partial', counts: { conflicts: 1 }, doubts });
  expect(changes()).toEqual([{ op: 'insert', id: 1, repo: { name: 'a' } }]);
});

test('a child may have two parents, move to another, and go with its last', async () => {
  const lists: Record<string, object[]> = { a: [{ id: 1 }, { id: 2, in: 'a' }, { id: 3 }], b: [{ id: 1 }] };
  const { run, changes } = await family(lists);
  expect(await run()).toMatchObject({ status: 'complete', inserts: 3 });
  delete lists.a;
  lists.b = [{ id: 1 }, { id: 2, in: 'b' }];
  expect(await run()).toMatchObject({ status: 'complete', mode: 'full' });
  expect(changes(3)).toMatchObject([{ op: 'update', id: 2, in: 'b' }, { op: 'delete' }]);
});

test('of the versions of a record the newest is kept, wherever it is listed, and written once', async () => {
  const version = (id: number, day: number) => ({ id, at: `2026-01-0${day}T00:00:00Z` });
  const lists = { a: [version(1, 2), version(1, 1), version(2, 1), version(3, 2)], b: [version(2, 2), version(3, 1)] };
  const { run, changes } = await family(lists, { incremental: { field: 'at', param: 'since' }, concurrency: 1 });
  expect(await run()).toMatchObject({ status: 'complete' });
  expect(await run('--full')).toMatchObject({ status: 'complete', rows: 0 });
  expect(Object.fromEntries(changes().map(({ id, at }) => [id, at.slice(8, 10)]))).toEqual({
    1: '02',
    2: '02',
    3: '02',
  });
});
