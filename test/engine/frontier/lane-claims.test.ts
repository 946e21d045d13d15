// Claims that are recorded in a lane's row are fenced and counted like those in a task's own.
import { expect, test } from 'vitest';
import { listFailed } from '../../../shared/app/control/failed-tasks.js';
import { stopRun } from '../../../shared/engine/state/head.js';
import type { Task } from '../../../shared/engine/state/task.js';
import { taskId } from '../../../shared/engine/state/task-table.js';
import { readRow } from '../../../shared/store/change-row.js';
import { taskKey } from '../../../shared/store/layout.js';
import { createRig } from '../../simulation/rig.js';
import { collect } from '../../support/stores.js';

const urlOf = (name: string) => `http://a.test/${name}`;

async function threePages() {
  const source = { type: 'site', start: ['a', 'b', 'c'].map(urlOf), extract: [{ fields: { id: 'b' } }], key: 'id' };
  const rig = await createRig(source, ({ pathname }) => ({
    status: 200,
    headers: { 'content-type': 'text/html', etag: '"1"' },
    body: `<b>${pathname.slice(1)}</b>`,
  }));
  return { ...rig, row: (name: string) => readRow<Task>(rig.store, taskKey('s', taskId(urlOf(name)))) };
}

test("a first claim writes no task, and the next holder counts it as lost and voids the first worker's end", async () => {
  const rig = await threePages();
  await rig.start();
  const thawFirst = await rig.freezeAt(/^GET .*b$/);
  expect((await rig.row('b'))?.value).toMatchObject({ state: 'pending' });
  const thawSecond = await rig.freezeAt(/^GET .*b$/);
  const takenOver = await rig.row('b');
  expect(takenOver?.value).toMatchObject({ state: 'fetching', lost: 1 });
  await thawFirst();
  expect(await rig.row('b')).toEqual(takenOver);
  await thawSecond();
  await rig.idle();
  expect((await rig.rows()).sort()).toEqual(['insert a', 'insert b', 'insert c']);
});

test('a task that kills its workers fails after five, and the rest of its batch is read', async () => {
  const rig = await threePages();
  await rig.start();
  for (let deaths = 0; deaths < 5; deaths++) await rig.freezeAt(/^GET .*b$/);
  await rig.idle();
  expect(await collect(listFailed(rig.store, 's'))).toMatchObject([{ url: urlOf('b'), state: 'failed' }]);
  expect((await rig.rows()).sort()).toEqual(['insert a', 'insert c']);
});

/** Three pages that answer 304, after their first run. `site.b` is the version of page b. */
async function cachedPages() {
  const site = { b: 1 };
  const extract = [{ fields: { id: 'b', v: 'b@title' } }];
  const source = { type: 'site', start: ['a', 'b', 'c'].map(urlOf), extract, key: 'id' };
  const rig = await createRig(source, ({ pathname }, request) => {
    const v = pathname === '/b' ? site.b : 1;
    const headers = { 'content-type': 'text/html', etag: `"${v}"` };
    if (request.headers['if-none-match'] === headers.etag) return { status: 304, headers };
    return { status: 200, headers, body: `<b title="${v}">${pathname.slice(1)}</b>` };
  });
  await rig.run();
  const row = (name: string) => readRow<Task>(rig.store, taskKey('s', taskId(urlOf(name))));
  return {
    ...rig,
    site,
    row,
    states: () => Promise.all(['a', 'b', 'c'].map(async (name) => (await row(name))?.value.state)),
    changes: async () => (await rig.rows()).slice(3),
  };
}

test('a cached page is claimed in its own row only once it has changed, and then at once in the next run', async () => {
  const rig = await cachedPages();
  rig.site.b = 2;
  await rig.start();
  const thaw = await rig.freezeAt(/^put .*staging/);
  expect(await rig.states()).toEqual(['pending', 'fetching', 'pending']);
  await thaw();
  await rig.idle();
  expect(await rig.changes()).toEqual(['update b 2']);

  await rig.start();
  await rig.freezeAt(/^GET .*a$/);
  expect(await rig.states()).toEqual(['pending', 'fetching', 'pending']);
});

test('a worker that has lost its claim stages no page that the cache would then hide', async () => {
  const rig = await cachedPages();
  const id = await rig.start();
  const thaw = await rig.freezeAt(/^GET .*b$/);
  await stopRun(rig.store, 's', id, { why: 'cancelled', reason: 'cancelled' });
  await rig.idle();
  expect(await rig.run()).toMatchObject({ counts: { unchanged: 3 } });
  rig.site.b = 2;
  await thaw();
  rig.site.b = 1;
  await rig.run();
  expect(await rig.changes()).toEqual([]);
});
