// Whole runs of the built command, for what a site source and the engine do together.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { type Handler, HTML, html, links, redirect, reply, routes, serve } from '../../support/origin.js';
import { createProject, jsonLines, type Project } from '../../support/project.js';

const source = (url: string, options: object = {}) => ({
  sources: {
    s: {
      type: 'site',
      start: [`${url}/`],
      extract: [{ match: '/p/*', fields: { title: 'h1' } }],
      rate: 'unlimited',
      retry: { network: [], server: ['50ms'], empty: [], tiers: [] },
      ...options,
    },
  },
});

/** Answers 304 while the page is what it was. */
const tagged =
  (body: string): Handler =>
  (request, response) => {
    const etag = `"${createHash('sha1').update(body).digest('hex')}"`;
    response.writeHead(request.headers['if-none-match'] === etag ? 304 : 200, { ...HTML, etag }).end(body);
  };

const run = async (project: Project, code = 0) => jsonLines((await project.exits(code, 'run', '--json')).stdout).at(-1);

const changes = (project: Project) =>
  project
    .rows('s')
    .map(({ _weir: { op, key } }) => `${op} ${new URL(key).pathname}`)
    .sort();

test('what is no record is counted, and the run is complete', async () => {
  const other = await serve(html('<h1>other'));
  const table = {
    '/p/a': '<h1>a',
    '/p/alias': redirect('/p/a'),
    '/file': reply('%PDF', { 'content-type': 'application/pdf' }),
    '/away': redirect(other.url),
  };
  const home = `${links([...Object.keys(table), '/gone', '/shut', 'grow/'])}<a rel=nofollow href=/p/no>`;
  const origin = await serve(
    (request, response, url) =>
      (url.pathname.startsWith('/grow') ? html(links(['grow/'])) : routes({ '/': home, ...table }))(
        request,
        response,
        url,
      ),
    { robots: 'User-agent: weir\nDisallow: /shut' },
  );
  const project = createProject(source(origin.url));
  expect(await run(project)).toMatchObject({
    status: 'complete',
    counts: { notFound: 1, robots: 1, notHtml: 1, outOfScope: 1, nofollow: 1, cutOff: 1 },
  });
  expect([changes(project), other.hits, origin.robotsHits.length]).toEqual([['insert /p/a'], [], 1]);
});

test('unchanged pages keep their links and keys, gone ones are deleted, and new rules read everything again', async () => {
  const table: Record<string, Handler> = {
    '/': tagged(links(['/p/a', '/p/b'])),
    '/p/a': tagged(`<h1>a</h1>${links(['/p/c'])}`),
    '/p/b': tagged('<h1>b'),
    '/p/c': tagged('<h1>c'),
  };
  const origin = await serve(routes(table));
  const project = createProject(source(origin.url, { deletes: true }));
  await run(project);
  delete table['/p/b'];
  table['/p/c'] = tagged('<h1>c, edited');
  expect(await run(project)).toMatchObject({ counts: { unchanged: 2 }, inserts: 0, updates: 1, deletes: 1 });
  expect(changes(project)).toEqual(['delete /p/b', 'insert /p/a', 'insert /p/b', 'insert /p/c', 'update /p/c']);
  project.configure(source(origin.url, { extract: [{ match: '/p/*', fields: { heading: 'h1' } }] }));
  expect(await run(project)).toMatchObject({ updates: 2 });
});

test('a page beyond maxDepth is not taken for gone, even behind a 304', async () => {
  const table = {
    '/': tagged(links(['/p/a', '/p/b'])),
    '/p/a': tagged(`<h1>a</h1>${links(['/p/b'])}`),
    '/p/b': tagged('<h1>b'),
  };
  const project = createProject(source((await serve(routes(table))).url, { deletes: true, follow: { maxDepth: 1 } }));
  await run(project);
  table['/'] = tagged(links(['/p/a']));
  expect(await run(project)).toMatchObject({ deletes: 0, counts: { unchanged: 1, cutOff: 1 } });
});

test('a page whose lastmod is unchanged is not requested', async () => {
  const lastmods = { a: '2026-01-01', b: '2026-01-01' };
  const entries = () =>
    Object.entries(lastmods).map(
      ([name, day]) => `<url><loc>${origin.url}/p/${name}</loc><lastmod>${day}</lastmod></url>`,
    );
  const sitemap: Handler = (_request, response) => response.end(gzipSync(`<urlset>${entries().join('')}</urlset>`));
  const origin = await serve(routes({ '/': '', '/sitemap.xml': sitemap, '/p/a': '<h1>a', '/p/b': '<h1>b' }));
  const project = createProject(source(origin.url, { sitemaps: true, deletes: true }));
  await run(project);
  lastmods.b = '2026-01-02';
  expect(await run(project)).toMatchObject({ rows: 0 });
  expect([origin.hitsOf('/p/a').length, origin.hitsOf('/p/b').length, origin.robotsHits.length]).toEqual([1, 2, 2]);
});

test('a start URL that has moved is crawled there, without its credentials', async () => {
  const moved = await serve(
    routes({
      '/': links(['/p/a']),
      '/p/a': `<h1>a</h1>${links(['/p/b'])}`,
      '/p/b': '<h1>b',
      '/p/c': '<h1>c',
      '/sitemap.xml': (_request, response) => response.end(`${moved.url}/p/c`),
    }),
  );
  const origin = await serve(routes({ '/': redirect(moved.url, 301) }));
  const project = createProject(source(origin.url, { sitemaps: true, auth: { type: 'bearer', token: 'hush' } }));
  await run(project);
  expect(changes(project)).toEqual(['insert /p/a', 'insert /p/b', 'insert /p/c']);
  expect([origin, moved].map(({ hits }) => hits.some((hit) => hit.headers.authorization))).toEqual([true, false]);
});

test('a robots.txt that stays down fails the run, and `retry` takes it up again', async () => {
  let status = 503;
  const origin = await serve(routes({ '/': links(['/p/a']), '/p/a': '<h1>a' }), {
    robots: (_request, response) => response.writeHead(status).end(),
  });
  const project = createProject(source(origin.url));
  await run(project, 3);
  expect(await project.json('failed')).toMatchObject([
    { state: 'failed', error: expect.stringMatching(/robots\.txt.*503/) },
  ]);
  expect([origin.hits.length, origin.robotsHits.length]).toEqual([0, 2]);
  status = 404;
  await project.ok('retry');
  expect(changes(project)).toEqual(['insert /p/a']);
});
