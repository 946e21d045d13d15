import { expect, test } from 'vitest';
import { AWS_TUNING } from '../../../../shared/engine/context/tuning.js';
import { runKeeper } from '../../../../shared/engine/runs/keeper.js';
import { listRuns } from '../../../../shared/engine/state/run-history.js';
import { createEngine } from '../../../../shared/engine/worker/engine.js';
import { handleMessage } from '../../../../shared/engine/worker/handle-message.js';
import { API, resolve } from '../../../support/config.js';
import { testBench } from '../../../support/engine.js';
import { routes, serve } from '../../../support/origin.js';
import { collect } from '../../../support/stores.js';
import { titledSite } from '../../../support/titled-site.js';

const NEVER = new AbortController().signal;

/** `deliver` gives an event to a fetcher as the queue would, and `settle` works whatever run that opened. */
async function listening(source: object) {
  const bench = testBench(source);
  const { store } = bench;
  const errors: unknown[] = [];
  const engine = createEngine({
    store,
    worker: store.worker,
    config: await resolve({ name: 'test', sources: { s: source } }),
    tuning: AWS_TUNING,
    log: (level, _message, fields) => void (level === 'error' && errors.push(fields?.error)),
  });
  const runs = () => collect(listRuns(store, 's'));
  async function deliver(type: string, detail: object, id = 'e-1') {
    const event = {
      id,
      source: 'weir',
      'detail-type': type,
      detail: { stack: 'weir-test-prod', source: 's', ...detail },
    };
    await handleMessage(engine, JSON.stringify(event), NEVER);
    return JSON.stringify(event);
  }
  async function settle() {
    await runKeeper(engine, 's', NEVER);
    const [newest] = await runs();
    if (newest?.status === 'open') await bench.follow(newest.id);
    return runs();
  }
  return { ...bench, errors, deliver, settle };
}

test('a repeated `Run Requested` starts nothing, during its run or after it', async () => {
  const { deliver, settle } = await listening((await titledSite(2)).source);
  await Promise.all([deliver('Run Requested', { full: true }), deliver('Run Requested', { full: true })]);
  const first = { id: 'event-e-1', kind: 'full', status: 'complete', rows: 2 };
  expect(await settle()).toMatchObject([first]);
  await deliver('Run Requested', { full: true });
  expect(await settle()).toMatchObject([first]);

  for (const id of ['e-2', 'e-3']) {
    await deliver('Run Requested', { id: 'mine' }, id);
    expect(await settle()).toMatchObject([{ id: 'mine' }, first]);
  }
});

test('a repeated `URLs Added` adds nothing, and a new one does', async () => {
  const site = await titledSite(2);
  const { deliver, settle } = await listening(site.source);
  const detail = { urls: [`${site.url}/t/1`] };
  await Promise.all([deliver('URLs Added', detail), deliver('URLs Added', detail)]);
  expect(await settle()).toMatchObject([{ kind: 'add', rows: 1 }]);
  await deliver('URLs Added', detail);
  expect([(await settle()).length, site.hits.length]).toEqual([1, 1]);
  await deliver('URLs Added', detail, 'e-2');
  expect([(await settle()).length, site.hits.length]).toEqual([2, 2]);
});

test("an event's URL does not open a private host that the config does not name", async () => {
  const own = await serve(routes({ '/': '<title>private</title>' }));
  const { deliver, settle, failed } = await listening({ type: 'site', robots: false });
  await deliver('URLs Added', { urls: [own.url] });
  expect(await settle()).toMatchObject([{ status: 'partial', rows: 0 }]);
  expect([own.hits, await failed()]).toMatchObject([[], [{ error: expect.stringMatching(/private|loopback/) }]]);
});

test.each([
  ['Run Requested', { stack: 'weir-test-dev' }, 'It is for the stack weir-test-dev'],
  ['Run Requested', { source: 'constructor' }, 'There is no source "constructor"'],
  ['Run Requested', { allowDeletes: true }, 'allowDeletes'],
  ['Run Requested', { id: '../x' }, 'detail.id: expected up to 200'],
  ['Run Requested', { full: true, from: '1' }, '`full` does not go with'],
  ['URLs Added', { urls: ['http://127.0.0.1:1/', 'ftp://127.0.0.1:1/'] }, 'detail.urls.1: expected a URL'],
  ['URLs Added', { urls: [`http://127.0.0.1:1/${'a'.repeat(17_000)}`] }, 'detail.urls.0: this URL is over the limit'],
  ['URLs Added', { urls: ['http://127.0.0.1:1/'] }, 'Only a site takes URLs'],
])('%s with %j is logged and becomes a dead letter', async (type, detail, error) => {
  const { deliver, settle, errors, store } = await listening(API);
  const body = await deliver(type, detail);
  expect([await settle(), errors]).toEqual([[], [expect.stringContaining(error)]]);
  expect(await store.deadLetters.receive({ max: 10, hideForMs: 1_000 })).toMatchObject([{ body }]);
});
