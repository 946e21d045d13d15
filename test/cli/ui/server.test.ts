import { request } from 'undici';
import { expect, test } from 'vitest';
import { type Look, livePoints, runPoints, withLook } from '../../../cli/ui/page/series.js';
import { causeOf, groupByCause } from '../../../shared/app/read/causes.js';
import { html } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { SOON, titledSite } from '../../support/titled-site.js';
import { startUi } from '../../support/ui.js';

test('the server answers its own page alone, and its retry does the work', async () => {
  const site = await titledSite({ bad: html('no', 403) });
  const project = createProject({ sources: { shop: site.source } });
  await project.exits(3, 'run');
  const { url, child, done } = await startUi(project);
  expect(url.hostname).toBe('127.0.0.1');
  const ask = async (path: string, headers = {}, method: 'GET' | 'POST' = 'GET') => {
    const { statusCode, headers: got, body } = await request(new URL(path, url), { method, headers });
    return { statusCode, headers: got, text: await body.text() };
  };
  const retry = (headers: object) => ask('/api/sources/shop/retry', headers, 'POST');

  const page = await ask('/');
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await ask('/api/overview', { host: 'localhost:8000' })).statusCode).toBe(200);
  const refused = await Promise.all([
    ask('/api/overview', { host: `rebound.example:${url.port}` }),
    ask('/api/overview', { host: `localhost.example:${url.port}` }),
    ask('/api/overview', { origin: 'http://other.example' }),
    ask('/main.js', { 'sec-fetch-site': 'same-site' }),
    retry({}),
    retry({ origin: 'null' }),
    retry({ origin: 'http://127.0.0.1:1' }),
  ]);
  expect(refused.map(({ statusCode }) => statusCode)).toEqual(Array(7).fill(403));
  for (const path of ['/server.js', '/api/sources/other', '/api/sources/shop/retry'])
    expect((await ask(path)).statusCode).toBe(404);
  expect(site.hitsOf('/t/bad')).toHaveLength(1);

  site.table['/t/bad'] = '<h1>mended</h1>';
  expect((await retry({ origin: url.origin })).statusCode).toBe(202);
  await expect
    .poll(async () => JSON.parse((await ask('/api/overview')).text).sources, SOON)
    .toMatchObject([{ healthy: true, retry: { working: false, outcome: expect.stringContaining('complete') } }]);
  expect(project.rows('shop')).toMatchObject([{ title: 'mended' }]);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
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
  expect(causes).toHaveLength(31);
  expect(causes.slice(0, 2)).toMatchObject([
    { cause: 'x', failed: 41, examples: { length: 10 } },
    { cause: 'Other causes', failed: 20 },
  ]);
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
