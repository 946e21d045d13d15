import { text } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { previewPage } from '../../../shared/app/preview/preview.js';
import { openProject } from '../../../shared/app/workspace/project.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { listedTasks } from '../../../shared/engine/state/task-table.js';
import { testBench } from '../../support/engine.js';
import { type Handler, redirect, reply, serve } from '../../support/origin.js';
import { collect } from '../../support/stores.js';
import { API, problemsOf, rowsOf } from '../../support/walk.js';

const json = (value: unknown, status = 200, headers = {}) => reply(JSON.stringify(value), headers, status);
const SIGNATURE = 'c2lnbmVk0123456789';
const READY = { path: 'status', equals: 'ready' };

/** An API whose jobs are ready at their second poll, and a second host that has their files. */
async function exporter(job: object = {}, more: object = {}) {
  const server = {
    made: [] as Record<string, unknown>[],
    create: (id: number): Handler => json({ id, status: 'queued' }, 202),
    poll: (nth: number): Handler => json(nth < 2 ? { status: 'running' } : { status: 'ready', url: link(nth) }),
    file: (_url: URL): Handler => json(rowsOf(1, 3)),
  };
  const files = await serve((request, response, url) => server.file(url)(request, response, url));
  const link = (nth: number) => `${files.url}/out.json?n=${nth}&sig=${SIGNATURE}`;
  const api = await serve(async (request, response, url) => {
    let handler: Handler;
    if (request.method === 'POST') handler = server.create(server.made.push(JSON.parse(await text(request))));
    else if (url.pathname === '/result') handler = redirect(link(0));
    else handler = server.poll(api.hitsOf(url.pathname).length);
    handler(request, response, url);
  });
  const source = {
    type: 'api',
    request: { url: `${api.url}/exports`, json: { report: 'orders' }, headers: { 'x-tenant': 'acme' } },
    auth: { type: 'bearer', token: 'the-api-token' },
    rate: 'unlimited',
    job: {
      poll: `${api.url}/exports/{job.id}`,
      every: '1ms',
      done: READY,
      failed: [{ path: 'status', equals: 'failed' }],
      download: '{+job.url}',
      ...job,
    },
    ...more,
  };
  return Object.assign(server, { api, files, link, source, bench: testBench(source) });
}

const INSERTS = ['insert 1', 'insert 2', 'insert 3'];

describe('a job', () => {
  test.each(['a reply', 'a redirect'])('whose signed link comes in %s shows it nowhere', async (how) => {
    const { api, files, source, bench } = await exporter({}, { archive: true });
    if (how === 'a redirect') source.job.download = `${api.url}/result`;
    expect(await bench.run()).toMatchObject({ status: 'complete', errors: 0, counts: { jobs: 1, polls: 2 } });
    expect(await bench.changes()).toEqual(INSERTS);
    for (const { headers } of api.hits)
      expect(headers).toMatchObject({ authorization: 'Bearer the-api-token', 'x-tenant': 'acme' });
    expect(files.hits.map(({ url }) => url.searchParams.get('sig'))).toEqual([SIGNATURE]);
    expect(JSON.stringify(files.hits[0].headers)).not.toMatch(/token|acme|idempotency/);

    const paths = await bench.paths('archive/');
    const archive = await Promise.all(paths.map(async (path) => gunzipSync((await bench.store.blobs.get(path)) ?? '')));
    expect(archive.join()).toContain('[{"id":1}');
    expect(JSON.stringify([archive.join(), bench.logs, await bench.rows()])).not.toContain(SIGNATURE);
  });

  test.each([
    ['in another field', (url: string) => [{ href: url }], 'partial', []],
    ['for only some files', (url: string) => [{ url }, { size: 5 }], 'partial', []],
    ['for every file', (url: string) => [{ url }], 'complete', INSERTS],
    ['for no file, as it has none', () => [], 'complete', []],
  ])('that lists links %s', async (_, filesAt, status, changes) => {
    const server = await exporter({ download: '{+job.files[*].url}' });
    server.poll = () => json({ status: 'ready', files: filesAt(server.link(1)) });
    expect([(await server.bench.run()).status, await server.bench.changes()]).toEqual([status, changes]);
  });

  test('may answer in XML', async () => {
    const server = await exporter({ done: { path: 'export.state', equals: 'done' }, download: '{+job.export.url}' });
    server.source.job.poll = `${server.api.url}/exports/{job.export.id}`;
    const link = server.link(1).replace('&', '&amp;');
    server.create = (id) => reply(`<?xml version="1.0"?><export><id>${id}</id></export>`);
    server.poll = (nth) => reply(`<export><state>${nth < 2 ? 'busy' : 'done'}</state><url>${link}</url></export>`);
    const bench = testBench(server.source);
    expect(await bench.run()).toMatchObject({ status: 'complete', counts: { jobs: 1, polls: 2 } });
    expect(await bench.changes()).toEqual(INSERTS);
  });

  test('waits in the table between polls, and a later run goes on with it', async () => {
    const { made, api, bench } = await exporter({ every: '150ms' }, { budget: { requests: 2 } });
    expect((await bench.run()).status).toBe('partial');
    expect((await bench.run()).status).toBe('complete');
    expect([made.length, await bench.changes()]).toEqual([1, INSERTS]);
    const [first, second] = api.hitsOf('/exports/1');
    expect(second.at - first.at).toBeGreaterThan(140);
  });

  test('whose creation is retried bears the same idempotency key, and the next run another', async () => {
    const server = await exporter({}, { retry: { server: ['0s'] } });
    server.create = (id) => json({ id }, id === 1 ? 503 : 202);
    await server.bench.run();
    await server.bench.run();
    const [lost, again, next] = server.api.hitsOf('/exports').map(({ headers }) => headers['idempotency-key']);
    expect([again, next === lost]).toEqual([lost, false]);
  });

  test.each<[string, RegExp, (server: Awaited<ReturnType<typeof exporter>>) => void]>([
    [
      'fails',
      /The job failed.*disk full/,
      (s) => (s.poll = () => json({ status: 'failed', why: 'disk full', log: s.link(0) })),
    ],
    ['is refused', /not made: HTTP 403/, (s) => (s.create = () => json({}, 403))],
    ['has no id', /no reply.*\{job\.id\}/i, (s) => (s.create = () => json({ ticket: 1 }))],
    ['is gone', /has expired/, (s) => (s.poll = () => json({}, 404))],
    ['has no link', /\{job\.url\} in `job\.download`/, (s) => (s.poll = () => json({ status: 'ready', url: null }))],
    ['has lost its file', /download answered HTTP 404/, (s) => (s.file = (url) => reply(url.href, {}, 404))],
    ['has a broken file', /HTTP 418/, (s) => (s.file = (url) => reply(url.href, {}, 418))],
    [
      'never ends',
      /not done within `job\.timeout`.*running/,
      (s) => {
        Object.assign(s.source.job, { timeout: '20ms' });
        s.poll = () => json({ status: 'running' });
      },
    ],
  ])('that %s fails its run, and the next run makes another', async (_name, message, spoil) => {
    const server = await exporter({}, { responses: [{ status: 404, means: 'end' }] });
    const { create, poll, file, bench, source } = server;
    spoil(server);
    expect(await bench.run()).toMatchObject({ status: 'partial', failures: 1 });
    const failed = await bench.failed();
    expect(failed[0].error).toMatch(message);
    expect(JSON.stringify([failed, bench.logs])).not.toContain(SIGNATURE);

    Object.assign(server, { create, poll, file });
    Object.assign(source.job, { timeout: '1h' });
    expect((await bench.run()).status).toBe('complete');
    expect([server.made.length, await bench.changes()]).toEqual([2, INSERTS]);
  });

  test('is asked for a new link when the old one has expired', async () => {
    const server = await exporter();
    server.file = (url) => (url.searchParams.get('n') === '2' ? reply('expired', {}, 403) : json(rowsOf(1, 3)));
    expect((await server.bench.run()).status).toBe('complete');
    expect([server.made.length, await server.bench.changes()]).toEqual([1, INSERTS]);
  });

  test('may be named by a header, end by a status, and have several files or none', async () => {
    const job = { poll: '{+job.headers.location}', done: { status: 200 }, download: '{+job.output[*].url}' };
    const server = await exporter(job);
    server.create = (id) => reply('', { location: `/status/${id}` });
    server.poll = (nth) =>
      nth < 2 ? reply('', {}, 202) : json({ output: [1, 3].map((n) => ({ url: server.link(n) })) });
    server.file = ({ searchParams }) => json(rowsOf(Number(searchParams.get('n')), 3).slice(0, 2));
    expect((await server.bench.run()).status).toBe('complete');
    expect((await server.bench.changes()).sort()).toEqual(INSERTS);
    server.poll = () => json({ output: [] });
    expect(await server.bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });

  test('asks from the cursor, and its download is paged', async () => {
    const incremental = { type: 'id', param: 'after', in: 'json' };
    const server = await exporter({}, { incremental, paginate: { type: 'page' } });
    server.file = ({ searchParams }) =>
      json(
        rowsOf(1, 3)
          .slice(2 * Number(searchParams.get('page')) - 2)
          .slice(0, 2),
      );
    await server.bench.run();
    expect((await server.bench.run()).status).toBe('complete');
    expect(server.made).toEqual([{ report: 'orders' }, { report: 'orders', after: 3 }]);
    expect(server.api.hitsOf('/exports').map(({ url }) => url.search)).toEqual(['', '']);
    expect(await server.bench.changes()).toEqual(INSERTS);
  });

  test('is made for each value of `forEach`, and its file may be packed CSV', async () => {
    const server = await exporter({}, { forEach: { region: ['eu', 'us'] }, format: 'csv' });
    Object.assign(server.source.request, { json: { region: '{each.region}' } });
    server.source.job.poll = `${server.api.url}/{each.region}/{job.id}`;
    server.file = () => reply(gzipSync(`id,name\n${server.files.hits.length},row\n`));
    expect(await server.bench.run()).toMatchObject({ status: 'complete', inserts: 2, counts: { jobs: 2, polls: 4 } });
    const asked = server.made.map(({ region }, at) => server.api.hitsOf(`/${region}/${at + 1}`).length);
    expect(asked).toEqual([2, 2]);
  });

  test('is stored before the next one is made', async () => {
    const server = await exporter({ every: '1h' }, { forEach: { n: [1, 2, 3] } });
    Object.assign(server.source.request, { json: { n: '{each.n}' } });
    const stored: number[] = [];
    server.create = (id) => async (request, response, url) => {
      stored.push((await collect(listedTasks(server.bench.store, 's', 'retrying'))).flat().length);
      json({ id })(request, response, url);
    };
    await server.bench.working(async () => {
      await requestRun(server.bench.store, 's', { kind: 'run' });
      await expect.poll(() => stored, { timeout: 60_000 }).toHaveLength(3);
    });
    expect(stored).toEqual([0, 1, 2]);
  });

  test('is followed to its records by a preview', async () => {
    const { source } = await exporter();
    const project = openProject({ file: 'config', raw: { sources: { s: source } } });
    const workspace = { project: async () => project, existingStore: async () => undefined };
    const page = await previewPage(workspace as never, { source: 's' });
    expect(page.records.map(({ key }) => key)).toEqual(['1', '2', '3']);
    expect(JSON.stringify(page)).not.toContain(SIGNATURE);
  });

  test.each([
    [{ download: '{job.url}' }, 'job.download: write {+job.url}'],
    [{ download: 'https://{job.host}/file' }, 'job.download: a reply may give the whole URL'],
    [{ poll: `${API}/{parent.id}` }, 'job.poll: {parent.id} must be in `request` too'],
    [{ done: { equals: 'ready' } }, 'job.done'],
  ])('with %j is refused before any request', (job, problem) => {
    const sound = { poll: `${API}/{job.id}`, done: READY, download: '{+job.url}' };
    expect(problemsOf({ job: sound })).toEqual([]);
    expect(problemsOf({ job: { ...sound, ...job } }).join()).toContain(problem);
  });
});
