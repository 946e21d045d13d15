// The sources through the built command, over HTTP.
import { expect, test } from 'vitest';
import { movingList } from '../../../bench/drift/moving-list.mjs';
import { type Handler, serve } from '../../support/origin.js';
import { createProject, jsonLines, type Project } from '../../support/project.js';
import { range, rowsOf } from '../../support/walk.js';

const json =
  (answer: (url: URL) => unknown): Handler =>
  (_request, response, url) =>
    response.end(JSON.stringify(answer(url)));
const api = (url: string, more: object) => ({ type: 'api', request: { url }, rate: 'unlimited', ...more });
const ids = (project: Project, source = 's') =>
  project
    .rows(source)
    .map(({ id }) => id)
    .sort((a, b) => a - b);
const summary = async (project: Project, ...args: string[]) => (await project.json('run', ...args)).at(-1);

test('a walk by offset that is killed resumes where it was, and neither misses nor repeats a row', async () => {
  const list = movingList({ seed: 1, size: 600, changes: ['insert', 'delete'] });
  const page = json(({ searchParams }) => list.page(Number(searchParams.get('offset')), 20));
  const origin = await serve((...exchange) =>
    origin.hits.length === 20 ? first.child.kill('SIGKILL') : page(...exchange),
  );
  const project = createProject({ sources: { s: api(origin.url, { paginate: { type: 'offset' } }) } });
  const first = project.start('run');
  await first.done;
  const { counts } = await summary(project);
  const written = ids(project);
  expect(written).toEqual([...new Set(written)]);
  expect(written).toEqual(expect.arrayContaining(list.owed()));
  expect(Number(origin.hits[20]?.url.searchParams.get('offset'))).toBeGreaterThan(100);
  expect(counts.drift).toBeGreaterThan(0);
});

test('a row later than the lookback waits for a full run, which reports it', async () => {
  const rows = [{ id: 1, at: '2026-01-02T00:00:00Z' }];
  const origin = await serve(
    json(({ searchParams }) => rows.filter(({ at }) => at > (searchParams.get('since') ?? ''))),
  );
  const project = createProject({ sources: { s: api(origin.url, { incremental: { field: 'at', param: 'since' } }) } });
  await project.ok('run');
  rows.push({ id: 2, at: '2026-01-01T00:00:00Z' }, { id: 3, at: '2026-01-03T00:00:00Z' });
  expect(await summary(project)).toMatchObject({ mode: 'incremental', inserts: 1 });
  expect(await summary(project, '--full')).toMatchObject({ mode: 'full', inserts: 1, counts: { missed: 1 } });
  expect(ids(project)).toEqual([1, 2, 3]);
});

test("a child follows its parent's new and changed records, and a typed hook signs each request", async () => {
  const issues = rowsOf(1, 2);
  const origin = await serve(
    json(({ pathname }) => (pathname === '/issues' ? issues : [{ id: Number(pathname.split('/')[2]) * 10 }])),
  );
  const sources = {
    comments: api(`${origin.url}/issues/{parent.id}/comments`, { parent: 'issues', refresh: 'changed' }),
    issues: api(`${origin.url}/issues`, {}),
  };
  const project = createProject();
  project.write(
    'weir.config.ts',
    `const request = (request: { headers: Record<string, string> }) => { request.headers['x-signed'] = 'yes'; };
     export default { name: 'test', defaults: { hooks: { request } }, sources: ${JSON.stringify(sources)} };`,
  );
  await project.ok('run');
  issues.push({ id: 3 });
  await project.ok('run');
  expect(ids(project, 'comments')).toEqual([10, 20, 30]);
  expect(origin.hits.slice(3).map(({ path, headers }) => [path, headers['x-signed']])).toEqual([
    ['/issues', 'yes'],
    ['/issues/3/comments', 'yes'],
  ]);
});

test('throttling spends no try, and an expired token repeats no row', async () => {
  const interruptions = [
    { status: 429, headers: { 'retry-after': '0.1' }, body: '' },
    { status: 200, headers: {}, body: '{"error":"slow down"}' },
    { status: 410, headers: {}, body: '' },
  ];
  const origin = await serve((_request, response, { searchParams }) => {
    const at = Number(searchParams.get('at'));
    const { status = 200, headers, body } = (at > 0 && interruptions.shift()) || {};
    response
      .writeHead(status, headers)
      .end(body ?? JSON.stringify({ rows: rowsOf(at + 1, at + 5), next: at ? null : 5 }));
  });
  const source = api(origin.url, {
    records: 'rows',
    paginate: { type: 'token', path: 'next', param: 'at' },
    responses: [{ path: 'error', contains: 'slow', means: 'throttled', wait: '100ms' }],
  });
  const project = createProject({ sources: { s: source } });
  expect(await summary(project)).toMatchObject({ errors: 0, counts: { restarts: 1 } });
  expect(ids(project)).toEqual(range(1, 10));
});

test('a doubt makes the run partial, keeps its rows, and names its cause', async () => {
  const origin = await serve(json(() => rowsOf(1, 5)));
  const project = createProject({ sources: { s: api(origin.url, { paginate: { type: 'offset', param: 'skip' } }) } });
  const { stdout } = await project.exits(3, 'run', '--json');
  expect(jsonLines(stdout).at(-1).reasons).toEqual([expect.stringMatching(/"skip".*ignores or clamps/)]);
  expect(ids(project)).toEqual(range(1, 5));
});

test('a feed that has not changed costs a 304', async () => {
  const origin = await serve((request, response) =>
    request.headers['if-none-match']
      ? response.writeHead(304).end()
      : response.writeHead(200, { etag: '"1"' }).end('<rss><channel><item><guid>a</guid></item></channel></rss>'),
  );
  const project = createProject({ sources: { s: { type: 'feed', url: origin.url, rate: 'unlimited' } } });
  await project.ok('run');
  expect(await summary(project)).toMatchObject({ rows: 0, counts: { unchanged: 1 } });
});
