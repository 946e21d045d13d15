import { request } from 'undici';
import { expect, test } from 'vitest';
import { changesBetween, readJson, writeJson } from '../../../cli/ui/page/json.js';
import { type Look, livePoints, runPoints, withLook } from '../../../cli/ui/page/series.js';
import { causeOf, groupByCause } from '../../../shared/app/read/causes.js';
import { html } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { SOON, titledSite } from '../../support/titled-site.js';
import { startUi } from '../../support/ui.js';

test('the server answers only its own page, with the token', async () => {
  const site = await titledSite({ bad: html('no', 403) });
  const project = createProject({ sources: { shop: site.source } });
  await project.exits(3, 'run');
  const { url, child, done, call } = await startUi(project);
  expect(url.hostname).toBe('127.0.0.1');
  const authorization = `Bearer ${url.hash.slice('#token='.length)}`;
  const ask = async (path: string, headers = {}, body?: string) => {
    const answer = await request(new URL(path, url), { method: body === undefined ? 'GET' : 'POST', headers, body });
    await answer.body.dump();
    return answer;
  };
  const dismiss = (headers: object, body = '{"source":"shop"}') =>
    ask('/api/dismiss', { authorization, ...headers }, body);

  expect((await ask('/')).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await ask('/api/overview', { authorization, host: 'localhost:8000' }, '{}')).statusCode).toBe(200);
  const refusals = [
    [401, ask('/api/overview', {}, '{}')],
    [401, ask('/download/none')],
    [401, dismiss({ authorization: `${authorization}x` })],
    [403, dismiss({ host: `localhost.example:${url.port}` })],
    [403, dismiss({ origin: 'null' })],
    [403, dismiss({ origin: 'http://127.0.0.1:1' })],
    [403, ask('/main.js', { 'sec-fetch-site': 'same-site' })],
    [404, ask('/api/dismiss', { authorization })],
    [404, ask('/api/constructor', { authorization }, '{}')],
    [400, dismiss({}, '{')],
    [400, dismiss({}, '{"source":"shop","couse":"HTTP 500"}')],
    [400, dismiss({}, '{"source":"other"}')],
  ] as const;
  for (const [status, answer] of refusals) expect((await answer).statusCode).toBe(status);
  expect(await call('countTasks', { source: 'shop' })).toBe(1);

  site.table['/t/bad'] = '<h1>mended</h1>';
  await call('retry', { source: 'shop' });
  await expect
    .poll(async () => (await call('overview')).sources, SOON)
    .toMatchObject([{ healthy: true, activity: 'idle', rows: 1 }]);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
});

test("the page's JSON keeps digits, order and odd names", () => {
  const text = '{"b": 12345678901234567890, "2": [1.50, -1e+400, "n1", "a\\"1"], "__proto__": {"s": null}, "": true}';
  expect(writeJson(readJson(text))).toBe(text);
  expect(changesBetween(readJson('{"a":[1,"2"],"b":null}'), readJson('{"a":[1,2,3]}')).map(({ path }) => path)).toEqual(
    ['a[1]', 'a[2]', 'b'],
  );
});

test.each([
  ['HTTP 503', 'HTTP 503'],
  ['HTTP 400: {"id":17}', 'HTTP 400'],
  ['connect ECONNREFUSED 10.0.0.7:8080', 'connect ECONNREFUSED N'],
  ['The body is not JSON. It starts: <html>', 'The body is not JSON'],
  ['Too many redirects from https://a.example/1', 'Too many redirects from …'],
])('the cause of "%s" is "%s"', (error, cause) => expect(causeOf(error)).toBe(cause));

test('causes are bounded, and the largest comes first', () => {
  const errors = [...Array.from({ length: 50 }, (_, n) => 'x'.repeat(n + 1)), ...Array(40).fill('x')];
  const causes = groupByCause(errors.map((error) => ({ source: 's', url: 'u', state: 'failed', attempts: 1, error })));
  expect(causes).toHaveLength(30);
  expect(causes[0]).toEqual({ cause: 'x', failed: 41, waiting: 0 });
});

test('the live charts count on from one run into the next', () => {
  const seen = (second: number, run: object | null, ...recentRuns: object[]) =>
    ({ at: new Date(second * 1000).toISOString(), cursorLagMs: 5, run, recentRuns }) as never;
  const looks = [
    seen(0, { id: 'a', requests: 500, errors: 0 }),
    seen(10, { id: 'b', requests: 30, errors: 10 }, { id: 'a', requests: 520, errors: 0 }),
    seen(20, null, { id: 'b', requests: 30, errors: 10 }, { id: 'a', requests: 520, errors: 0 }),
  ].reduce<Look[]>(withLook, []);
  expect(livePoints(looks, 10_000)).toEqual([
    { at: 10_000, rate: 5, errorShare: 0.2, lagMs: 5 },
    { at: 20_000, rate: 0, errorShare: 0, lagMs: 5 },
  ]);
});

test("a run's lag reaches back to the success before it", () => {
  const run = (second: number, status: string) => {
    const [start, end] = [second - 2, second].map((at) => new Date(at * 1000).toISOString());
    return { start, end, status, requests: 10, errors: 1 } as never;
  };
  expect(runPoints([run(30, 'complete'), run(20, 'partial'), run(10, 'complete')])).toMatchObject([
    { rate: 5, errorShare: 0.1, lagMs: null },
    { lagMs: 10_000 },
    { lagMs: 20_000 },
  ]);
});
