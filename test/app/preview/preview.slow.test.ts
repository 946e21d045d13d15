import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { routes, serve } from '../../support/origin.js';
import { createProject, jsonLines } from '../../support/project.js';
import { titledSite } from '../../support/titled-site.js';

const rules = (fields: object) => ({ extract: [{ match: '/t/*', fields }] });

test('it shows a page from one request, as text, and leaves no folder behind', async () => {
  const page = '<main><h1>café \u001b[2J</h1><b>9007199254740993</b><a href="/t/next">on</a></main>';
  const site = await titledSite(
    { a: page },
    rules({ title: 'h1', id: { css: 'b', type: 'number' }, brand: 'main .brand' }),
  );
  const project = createProject({ sources: { s: site.source } });
  const { stdout } = await project.ok('preview', 's', `${site.url}/t/a`);
  expect(stdout.replaceAll(site.url, '')).toBe(`/t/a: HTTP 200
1 record
  key "/t/a"
    title: "café \\u001b[2J"
    id: 9007199254740993
    brand: null
Empty fields
  brand: nothing matches \`main .brand\`, though something matches \`main\`
1 link to follow
  /t/next
Next request: GET /t/next
`);
  expect(site.hits).toHaveLength(1);
  expect((await project.ok('preview', 's', `${site.url}/t/a`, '--json')).stdout).toContain('"id":9007199254740993');
  expect((await project.json('preview', 's'))[0].notes).toEqual(['No rule matches the path /; the rules match /t/*.']);
  expect(existsSync(join(project.dir, '.weir'))).toBe(false);
});

test('a page that a run would fail on exits 3 with what it does give, and one that robots.txt forbids is not fetched', async () => {
  const origin = await serve(routes({ '/t/a': '<h1>a</h1>' }), { robots: 'User-agent: *\nDisallow: /t/b' });
  const source = {
    type: 'site',
    start: [origin.url],
    rate: 'unlimited',
    ...rules({ title: 'h1', price: { css: 'b', required: true } }),
  };
  const project = createProject({ sources: { s: source } });
  expect(jsonLines((await project.exits(3, 'preview', 's', `${origin.url}/t/a`, '--json')).stdout)).toMatchObject([
    {
      error: expect.stringContaining('the required field price'),
      records: [{ record: { title: 'a' } }],
      empty: [{ field: 'price' }],
    },
  ]);
  expect((await project.exits(1, 'preview', 's', `${origin.url}/t/b`)).stdout).toContain('robots.txt forbids it');
  expect(origin.hitsOf('/t/b')).toEqual([]);
  await project.exits(2, 'preview', 's', '/t/a');
});

test("an API's first page, its next request and its differences are shown without its secret", async () => {
  let name = 'old';
  const origin = await serve((_request, response, url) =>
    response.end(
      JSON.stringify(url.searchParams.has('after') ? { data: [{ id: 2, name }] } : { data: [{ id: 1 }], next: 'n1' }),
    ),
  );
  const source = {
    type: 'api',
    request: { url: `${origin.url}/`, params: { key: '${env:KEY}' } },
    records: 'data',
    paginate: { type: 'token', path: 'next', param: 'after' },
    rate: 'unlimited',
  };
  const project = createProject({ sources: { s: source } }, { KEY: 'planted-secret' });
  const url = `${origin.url}/?key=\${env:KEY}`;
  expect(await project.json('preview', 's')).toMatchObject([
    { url, records: [{ key: '1', record: { id: 1 } }], next: { method: 'GET', url: `${url}&after=n1` } },
  ]);
  expect((await project.exits(1, 'preview', 's', '--diff')).stderr).toContain('no rows to compare with');
  await project.ok('run');
  name = 'new';
  expect(await project.json('preview', 's', '--diff')).toMatchObject([
    { url, same: 1, differences: [] },
    { same: 0, differences: [{ change: 'changed', key: '2', fields: [{ field: 'name', stored: 'old', now: 'new' }] }] },
  ]);
});

test('--diff compares a sample of pages with their rows, and writes none', async () => {
  const site = await titledSite(12, { key: 'title' });
  const project = createProject({ sources: { s: site.source } });
  await project.ok('run');
  const rows = project.rows('s');
  project.configure({ sources: { s: { ...site.source, ...rules({ title: 'h1', copy: 'h1' }) } } });
  site.hits.length = 0;
  const pages = await project.json('preview', 's', '--sample', '3');
  expect(site.hits.map(({ url }) => url.href)).toEqual(pages.map(({ url }) => url));
  expect(pages).toHaveLength(3);
  for (const { url, differences } of pages) {
    const key = url.split('/').at(-1);
    expect(differences).toEqual([{ change: 'changed', key, fields: [{ field: 'copy', now: key }] }]);
  }

  site.table['/t/5'] = '<h1>five</h1>';
  const { stdout, stderr } = await project.ok('preview', 's', `${site.url}/t/5`, '--diff');
  expect(stdout).toContain('  new "five": {"title":"five","copy":"five"}\n  gone "5"\n');
  expect(stderr).toContain('0 same, 0 changed, 1 new, 1 gone');
  expect(project.rows('s')).toEqual(rows);
  expect(await project.json('runs')).toHaveLength(1);
});
