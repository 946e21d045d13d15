import { describe, expect, test } from 'vitest';
import { requestRetry } from '../../../shared/app/control/failed-tasks.js';
import { Failure, type FailureKind } from '../../../shared/base/failures.js';
import { afterFailure, type Task } from '../../../shared/engine/state/task.js';
import { testBench } from '../../support/engine.js';
import { html, links, reply } from '../../support/origin.js';
import { NO_RETRIES, titledSite, titlesOf } from '../../support/titled-site.js';

describe('the ladder of tries', () => {
  const retry = { network: [1000, 2000], server: [5000], parse: [0], empty: [10_000], tiers: [60_000, 900_000] };

  function climb(kinds: FailureKind[], chance = 0) {
    let task: Task = { url: 'http://a/', depth: 0, walk: 1, lane: 'l', state: 'fetching' };
    return kinds.map((kind) => {
      const next = afterFailure(task, new Failure(kind, 'why'), { retry, run: 1, now: 0, chance });
      task = next.task;
      return [task.state, task.due, next.dead];
    });
  }

  test('quick retries come first, then one try for each tier, then the dead-letter queue', () => {
    expect(climb(Array(5).fill('network'))).toEqual([
      ['pending', 1000, false],
      ['pending', 2000, false],
      ['waiting', 60_000, false],
      ['waiting', 900_000, false],
      ['failed', undefined, true],
    ]);
  });

  test("a tier's try is one try, whichever class it fails in", () => {
    expect(climb(['server', 'server', 'network']).at(-1)).toEqual(['waiting', 900_000, false]);
  });

  test.each(['parse', 'empty'] as const)('%s has no tiers and is no dead letter', (kind) => {
    expect(climb([kind, kind]).at(-1)).toEqual(['failed', undefined, false]);
  });

  test('a fatal error is not retried, and jitter adds at most a quarter', () => {
    expect(climb(['fatal'])).toEqual([['failed', undefined, false]]);
    expect(climb(['network'], 0.999999)).toEqual([['pending', 1250, false]]);
  });
});

test('a page that stays down passes the tiers to the dead-letter queue, and retry brings it and its links back', async () => {
  const site = await titledSite(
    { ok: '<h1>ok</h1>', down: html('oops', 500) },
    { retry: { ...NO_RETRIES, server: ['1ms'], tiers: ['20ms', '20ms'] } },
  );
  const bench = testBench(site.source);
  expect(await bench.run({ wait: true })).toMatchObject({ status: 'partial', failures: 1, waiting: 0 });
  expect(await bench.failed()).toMatchObject([
    { url: `${site.url}/t/down`, state: 'failed', attempts: 4, error: 'HTTP 500' },
  ]);
  const letters = await bench.store.deadLetters.receive({ max: 10, hideForMs: 0 });
  expect(letters.map(({ body }) => JSON.parse(body))).toMatchObject([
    { source: 's', url: `${site.url}/t/down`, attempts: 4 },
  ]);

  site.table['/t/down'] = `<h1>down</h1>${links(['/t/ok', '/t/behind'])}`;
  site.table['/t/behind'] = '<h1>behind</h1>';
  site.hits.length = 0;
  const { id = '' } = (await requestRetry(bench.store, 's')) ?? {};
  expect(await bench.follow(id)).toMatchObject({ kind: 'retry', status: 'complete', successes: 2, rows: 2 });
  expect(site.hits.map(({ path }) => path)).toEqual(['/t/down', '/t/behind']);
  expect(await bench.store.deadLetters.receive({ max: 10, hideForMs: 0 })).toEqual([]);
  expect(await requestRetry(bench.store, 's')).toBeUndefined();
});

test('a run closes as partial over a waiting task, and the next adopts it even if nothing links to it', async () => {
  const site = await titledSite({ down: html('oops', 503) }, { retry: { ...NO_RETRIES, tiers: ['1h'] } });
  const bench = testBench(site.source);
  expect(await bench.run()).toMatchObject({ status: 'partial', waiting: 1, failures: 0, errors: 1 });
  expect(await bench.failed()).toMatchObject([{ state: 'waiting', due: expect.any(String) }]);
  Object.assign(site.table, { '/': links(['/about']), '/about': 'About us', '/t/down': '<h1>up</h1>' });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 1 });
  expect(await bench.failed()).toEqual([]);
});

test('an older failure does not make a later run partial, and stays listed', async () => {
  const site = await titledSite({ denied: reply('no', {}, 403) });
  const bench = testBench(site.source);
  await bench.run();
  Object.assign(site.table, { '/': links(['/about']), '/about': 'About us' });
  expect(await bench.run()).toMatchObject({ status: 'complete', failures: 0 });
  expect(await bench.failed()).toMatchObject([{ error: 'HTTP 403' }]);
});

test('what waited for a mistyped host is dropped once the config is mended', async () => {
  const [wrong, right] = [await titledSite(0), await titledSite(2)];
  wrong.table['/'] = html('oops', 500);
  const retry = { ...NO_RETRIES, tiers: ['1h'] };
  const bench = testBench({ ...wrong.source, retry });
  await bench.run();
  bench.source = { ...right.source, retry };
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2 });
  expect([await bench.failed(), wrong.hits.length]).toEqual([[], 1]);
});

test("an empty extraction is retried, and its error keeps the body's start", async () => {
  const body = `<p>Please wait ${'x'.repeat(300)}</p>`;
  const site = await titledSite({ wall: body }, { retry: { ...NO_RETRIES, empty: ['1ms', '1ms'], tiers: ['1ms'] } });
  const bench = testBench(site.source);
  await bench.run({ wait: true });
  const [task] = await bench.failed();
  expect([site.hitsOf('/t/wall').length, task?.attempts]).toEqual([3, 3]);
  expect(task?.error).toContain(body.slice(0, 200));
  expect(task?.error).not.toContain(body.slice(0, 201));
});

test('a record without its key, and a hook that throws, fail their own page by name and no other', async () => {
  const record = (row: { title: string }) => {
    if (row.title === 'boom') throw new Error('no boom');
    return row.title === 'drop' ? null : { ...row, id: row.title === 'keyless' ? null : row.title };
  };
  const pages = Object.fromEntries(['fine', 'boom', 'drop', 'keyless'].map((name) => [name, `<h1>${name}</h1>`]));
  const bench = testBench((await titledSite(pages, { key: 'id', hooks: { record } })).source);
  await bench.run();
  expect(titlesOf(await bench.rows())).toEqual(['fine']);
  expect((await bench.failed()).map(({ error }) => error).sort()).toEqual([
    expect.stringContaining('no value for its key "id"'),
    'The record hook threw: no boom',
  ]);
});
