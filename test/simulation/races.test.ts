import { expect, test } from 'vitest';
import { cancelRun } from '../../shared/app/control/controls.js';
import { listFailed } from '../../shared/app/control/failed-tasks.js';
import { resetSource } from '../../shared/app/control/reset.js';
import type { HttpRequest } from '../../shared/base/http.js';
import { addUrls } from '../../shared/engine/frontier/inbox.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import { taskId } from '../../shared/engine/state/task-table.js';
import { scanKeys } from '../../shared/output/key-state.js';
import { sealOnce } from '../../shared/output/sealer.js';
import { stage } from '../../shared/output/staging.js';
import { changeRow, readRow } from '../../shared/store/change-row.js';
import { commitKey, headKey, keyPartsKey, taskKey } from '../../shared/store/layout.js';
import { collect } from '../support/stores.js';
import { createRig } from './rig.js';

const SITE = { type: 'site', start: 'http://a.test/home', extract: [{ fields: { id: 'b', v: 'i' } }], key: 'id' };
const API = { type: 'api', request: { url: 'http://a.test/list' } };
const WINDOWS = { field: 'at', param: 'since', endParam: 'until', format: 'unix-ms', start: '2029-12-31T00:00:00Z' };
const ONE_TIER = { retry: { server: [], tiers: ['6h'] } };

function page({ pathname }: URL, request: HttpRequest, v: number, links: string[] = []) {
  const etag = JSON.stringify([v, ...links].join());
  if (request.headers['if-none-match'] === etag) return { status: 304 };
  const body = `<b>${pathname.slice(1)}</b><i>${v}</i>${links.map((link) => `<a href="/${link}"></a>`).join('')}`;
  return { status: 200, headers: { 'content-type': 'text/html', etag }, body };
}

const json = (value: unknown) => ({ status: 200, body: JSON.stringify(value) });

test('a keeper that froze while seeding leaves the tasks of a later walk alone', async () => {
  let down = false;
  const rig = await createRig({ ...API, ...ONE_TIER }, () => (down ? { status: 500 } : json([{ id: 'a', v: 1 }])));
  await rig.start();
  const thaw = await rig.freezeAt(/^list s#waiting/);
  await rig.idle();
  down = true;
  await rig.run();
  await thaw();
  down = false;
  expect(await collect(listFailed(rig.store, 's'))).toMatchObject([{ state: 'waiting' }]);
  expect(await rig.run('retry')).toMatchObject({ status: 'complete', successes: 1 });
});

test("a helper that froze over some of a commit's keys neither holds up the commit nor undoes a later one", async () => {
  let v = 1;
  const rig = await createRig(API, () => json(Array.from({ length: 1_000 }, (_, id) => ({ id, v }))));
  await rig.start();
  const thawKeeper = await rig.freezeAt(/^write s#k\d/);
  const thawHelper = await rig.freezeAt(/^write s#k\d/);
  expect(await readRow(rig.store, keyPartsKey('s'))).toMatchObject({ value: { open: [{ part: 0 }, { part: 1 }] } });
  await thawKeeper();
  await rig.idle();
  v = 2;
  expect(await rig.run()).toMatchObject({ status: 'complete', inserts: 0, updates: 1_000 });
  await thawHelper();
  expect(await rig.run()).toMatchObject({ status: 'complete', rows: 0 });
});

test('a helper that froze through a reset leaves no key behind', async () => {
  const rig = await createRig(API, () => json(Array.from({ length: 1_000 }, (_, id) => ({ id }))));
  await rig.start();
  const thawKeeper = await rig.freezeAt(/^write s#k\d/);
  const thawHelper = await rig.freezeAt(/^write s#k\d/);
  await thawKeeper();
  await rig.idle();
  await resetSource(rig.store, 's');
  await thawHelper();
  expect(await collect(scanKeys(rig.store, 's'))).toEqual([]);
});

test('a sealer that meets a half-done reset does not report a lost table', async () => {
  const rig = await createRig(API, () => json([{ id: 'a' }]));
  await rig.run();
  await stage(rig.store, 's', [{ kind: 'seen', key: 'a', walk: 1 }]);
  const options = { rows: 10, maxAge: 0, compression: 'none' };
  const seal = () => sealOnce(rig.store, { source: 's', run: 'r', options, flush: true });
  await rig.store.table.remove([commitKey('s', 1)]);
  await expect(seal()).rejects.toThrow('The state of s is lost');
  await changeRow(rig.store, headKey('s'), (head) => ({ ...head, resetting: true }));
  expect(await seal()).toBe(false);
});

test('a task that the index shows only after its run has ended is tried again without the schedule', async () => {
  const asked: number[] = [];
  const answer = () => (asked.push(rig.store.clock.now()) === 1 ? { status: 500 } : json([{ id: 'a' }]));
  const rig = await createRig({ ...API, retry: { server: [], tiers: ['5s'] } }, answer, 900);
  expect(await rig.run()).toMatchObject({ status: 'partial' });
  await rig.until(() => asked.length === 2);
  expect(asked[1] - asked[0]).toBeLessThan(10_000);
});

test('a keeper that froze while cancelling a run leaves a URL that was added since', async () => {
  const rig = await createRig(SITE, (url, request) => page(url, request, 1));
  await rig.start();
  await rig.until(async () => (await rig.head()).open?.phase === 'working');
  await cancelRun(rig.store, 's');
  const url = 'http://a.test/added';
  const thaw = await rig.freezeAt(new RegExp(`^scan ${taskKey('s', taskId(url)).pk}$`), 'finishing');
  await rig.idle();
  await addUrls(rig.store, 's', [url], { named: true });
  await rig.until(async () => (await rig.head()).open?.phase === 'working');
  await thaw();
  await rig.idle();
  expect(await rig.rows()).toEqual(['insert added 1']);
});

test('a walk that lost tasks to a cancellation moves no cursor, even if its run closed unaware of that', async () => {
  const source = { ...API, ...ONE_TIER, incremental: { ...WINDOWS, step: '1d' } };
  const rig = await createRig(source, ({ searchParams }) => {
    const since = Number(searchParams.get('since'));
    return since === Date.parse(WINDOWS.start) ? { status: 500 } : json([{ id: 'a', at: since + 1 }]);
  });
  await rig.start();
  const thawUnaware = await rig.freezeAt(/^read s#runs/, 'finishing');
  await cancelRun(rig.store, 's');
  await rig.freezeAt(/^read s#runs/, 'finishing');
  await thawUnaware();
  await rig.run('retry');
  expect(await rig.rows()).toEqual(['insert a']);
  expect((await rig.head()).cursor).toBeUndefined();
});

test('a walk that a budget stopped is not taken up again once a cancellation has dropped its tasks', async () => {
  let links = ['a', 'b', 'c'];
  const rig = await createRig({ ...SITE, concurrency: 1, budget: { requests: 2 } }, (url, request) =>
    page(url, request, 1, url.pathname === '/home' ? links : []),
  );
  await rig.start();
  const thawUnaware = await rig.freezeAt(/^read s#runs/, 'finishing');
  await cancelRun(rig.store, 's');
  await rig.freezeAt(/^read s#runs/, 'finishing');
  await thawUnaware();
  await rig.idle();
  links = ['d'];
  expect(await rig.run()).toMatchObject({ status: 'complete', requests: 2 });
  expect((await rig.rows()).at(-1)).toBe('insert d 1');
});

test('a run that was cancelled after its deletions lets no page answer 304 for a deleted key', async () => {
  let links = ['kept', 'other'];
  const rig = await createRig({ ...SITE, deletes: true }, (url, request) =>
    page(url, request, 1, url.pathname === '/home' ? links : []),
  );
  await rig.run();
  links = ['kept'];
  await rig.start();
  await rig.freezeAt(/^read s#runs/, 'finishing');
  await cancelRun(rig.store, 's');
  await rig.idle();
  links = ['kept', 'other'];
  await rig.run();
  expect((await rig.rows()).slice(3)).toEqual(['delete other', 'insert other 1']);
});

test('a run walks afresh after a budget has stopped a run of added URLs', async () => {
  let v = 1;
  const rig = await createRig({ ...SITE, budget: { requests: 2 } }, (url, request) => page(url, request, v));
  await rig.run();
  await addUrls(
    rig.store,
    's',
    ['x', 'y', 'z'].map((name) => `http://a.test/${name}`),
    { named: true },
  );
  await rig.until(async () => (await rig.head()).walk?.unfinished);
  v = 2;
  expect(await rig.run()).toMatchObject({ status: 'complete', inserts: 1, updates: 1 });
});

test('a page whose two requests overtook each other is not stuck behind a 304', async () => {
  let v = 1;
  const rig = await createRig(SITE, (url, request) => page(url, request, v));
  await rig.start();
  const thawFirstClaim = await rig.freezeAt(/^after write s#t/, 'working');
  const thawSecondClaim = await rig.freezeAt(/^GET/);
  await rig.store.clock.sleep(1_000);
  await thawFirstClaim();
  v = 2;
  await thawSecondClaim();
  await rig.idle();
  await rig.run();
  expect(await rig.rows()).toEqual(['insert home 1', 'update home 2']);
});

test('the walk that confirms deletions asks for the rows that were edited during the first', async () => {
  let row = { id: 'a', v: 1, at: Date.parse(WINDOWS.start) };
  const rig = await createRig({ ...API, incremental: WINDOWS, deletes: true }, ({ searchParams }) =>
    json(row.at <= Number(searchParams.get('until')) ? [row] : []),
  );
  await rig.run();
  const id = await rig.start('full');
  await rig.store.clock.sleep(1_000);
  row = { ...row, v: 2, at: rig.store.clock.now() };
  await rig.store.clock.sleep(1_000);
  await rig.idle();
  expect(await findRun(rig.store, 's', id)).toMatchObject({ status: 'complete' });
  expect(await rig.rows()).toEqual(['insert a 1', 'update a 2']);
});
