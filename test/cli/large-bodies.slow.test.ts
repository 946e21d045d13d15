// The real command, with a heap so small that reading one of these bodies carelessly would end it.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { type Handler, HTML, html, links, redirect, reply, routes, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';

const HEAP_MB = 200;
const MB = 2 ** 20;

/** Leaves a page to the full parser. */
const RARE = '<xmp></xmp>';
const TITLED = { extract: [{ fields: { title: 'h1' } }] };

const numbered = (count: number, each: (n: number) => string) => Array.from({ length: count }, (_, n) => each(n));
const nested = (levels: number) => `${'['.repeat(levels)}${']'.repeat(levels)}`;
const bomb = () => Buffer.concat(Array(400).fill(gzipSync(Buffer.alloc(MB, ' '))));

interface Case {
  type?: 'api';
  options?: object;
  answer: Handler;
}

const page = (body: string, options: object = TITLED): Case => ({ answer: html(body), options });
const api = (body: string, options = {}): Case => ({ type: 'api', answer: reply(body), options });

/** Each case is a source, and all are in one run. */
async function projectOf(cases: Record<string, Case>) {
  const entries = Object.entries(cases);
  const { url } = await serve(routes(Object.fromEntries(entries.map(([name, { answer }]) => [`/${name}`, answer]))));
  const sources = entries.map(([name, { type = 'site', options }]) => [
    name,
    { type, ...(type === 'api' ? { request: { url: `${url}/${name}` } } : { start: `${url}/${name}` }), ...options },
  ]);
  return createProject(
    { defaults: { rate: 'unlimited', concurrency: 1, timeout: '5m' }, sources: Object.fromEntries(sources) },
    { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` },
  );
}

test('a response past a limit fails at its first try, by a name and a figure that the manual has', async () => {
  const long = `<base href="/${'a'.repeat(MB)}/">`;
  const cases: Record<string, [Case, figure: string, name: string]> = {
    body: [{ answer: reply(bomb(), { ...HTML, 'content-encoding': 'gzip' }) }, '', 'larger than maxBodySize (32 MB)'],
    redirect: [{ answer: redirect(`/${'a'.repeat(100_000)}`) }, '16,384', 'characters'],
    json: [api(nested(4 * MB)), '256', 'levels'],
    record: [api(`{"id":1,"a":${nested(200)}}`), '200', 'levels'],
    size: [api(`{"id":1,"a":"${'a'.repeat(15 * MB)}"}`), '15 MB', ''],
    nesting: [page('<div>'.repeat(MB)), '1,024', 'levels of nesting'],
    elements: [page('<br>'.repeat(MB)), '500,000', 'elements'],
    tags: [page('</x>'.repeat(MB)), '1,000,000', 'tags and comments'],
    attributes: [page(`<p ${numbered(100_000, (n) => `a${n}`).join(' ')}>`), '1,000', 'attributes on a tag'],
    parsing: [page(RARE + '<span>'.repeat(1000) + '</x>'.repeat(MB / 2)), '50,000,000', 'steps to parse it'],
    given: [page(long + '<a href=a></a>'.repeat(100), {}), '50,000,000', 'characters in its fields and links'],
    markdown: [
      page(`${'<blockquote>'.repeat(30)}<pre>${'a\n'.repeat(MB)}`, {}),
      '15,000,000',
      'characters of Markdown',
    ],
    writing: [
      page(`${'<code>'.repeat(1000)}${'<i></i>'.repeat(60_000)}`, {}),
      '50,000,000',
      'steps to write its Markdown',
    ],
    cells: [page(`<table>${'<tr><td colspan=99><td>'.repeat(6000)}`, {}), '500,000', 'table cells for Markdown'],
  };
  const project = await projectOf(Object.fromEntries(Object.entries(cases).map(([name, [one]]) => [name, one])));
  await project.exits(3, 'run');

  const failed = await project.json('failed');
  const manual = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');
  for (const [source, [, figure, name]] of Object.entries(cases)) {
    const error = expect.stringContaining(figure ? `limit of ${figure} ${name}`.trim() : name);
    expect(failed.filter((task) => task.source === source)).toMatchObject([{ state: 'failed', attempts: 1, error }]);
    if (figure) expect(manual).toContain(`| ${figure} |`);
  }
});

test('links past a limit are left out, and the summary names the limit', async () => {
  const hrefs = [`/${'a'.repeat(4096)}`, ...numbered(50_002, (n) => `/${n}`)];
  const project = await projectOf({ links: page(`<h1>a</h1>${links(hrefs)}`, { ...TITLED, follow: { maxPages: 1 } }) });
  const { stdout, stderr } = await project.ok('run');
  expect(stdout).toContain('longLinks: 1, excessLinks: 2');
  expect(stderr).toContain('1 link passed the limit of 4,096 characters.');
  expect(stderr).toContain('2 links passed the limit of 50,000 on a page.');
});

test('what is large but within the limits is read whole', async () => {
  const rule = { last: 'p:nth-last-child(2)', none: 'h2 ~ p', later: 'h1:has(~ p)' };
  const project = await projectOf({
    script: page(`${RARE}<script>${'a=1;'.repeat(2 * MB)}</script><h1>a</h1>`),
    siblings: page(`<h1>a</h1>${numbered(20_000, (n) => `<p>${n}`).join('')}`, { extract: [{ fields: rule }] }),
    number: api(`{"id":1,"digits":${'1'.repeat(MB)}}`),
  });
  await project.ok('run');
  expect(project.rows('script')).toMatchObject([{ title: 'a' }]);
  expect(project.rows('siblings')).toMatchObject([{ last: '19998', none: null, later: 'a' }]);
  expect((await project.ok('cat', 'number')).stdout.includes(`:${'1'.repeat(MB)},`)).toBe(true);
});
