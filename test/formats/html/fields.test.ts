import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../../shared/base/records/json.js';
import { MAX_ATTRIBUTES, MAX_NESTING } from '../../../shared/formats/html/limits.js';
import { SITE, site, valuesOf } from '../../sources/site/read.js';

const extract = (fields: object, html: string, rule: object = {}) => valuesOf({ extract: [{ fields, ...rule }] }, html);
const valueFor = async (field: unknown, html: string) =>
  (await extract({ field }, html, { allowEmpty: true }))[0]?.field ?? null;

test.each([
  ['trimmed text', 'h1', '<h1>\n A &amp; <b>B</b>&nbsp;</h1><h1>C</h1>', 'A & B'],
  ['text without scripts', 'p', '<p>a<script>x</script><style>y</style><br>b', 'a\nb'],
  ["a script's own text", 'script', '<script>a < b</script>', 'a < b'],
  ['an attribute', 'a@data-ID', '<a>no</a><a data-id=" 7 ">', '7'],
  ['an @ inside the selector', 'a[href$="@shop.example"]', '<a href="mailto:hi@shop.example">hi</a>', 'hi'],
  ['no match', 'h2', '<h1>a</h1>', null],
  ['no match among many', { css: 'h2', many: true }, '<h1>a</h1>', null],
  ['many, in document order', { css: 'b, i', many: true }, '<i>1</i><b>2</b>', ['1', '2']],
  ['a number', { css: 'meta', attr: 'content', type: 'number', locale: 'de' }, '<meta content="1.299,5">', 1299.5],
  ['a number across tags', { css: 'p', type: 'number' }, '<p><i>$</i>12.<sup>99</sup>', 12.99],
  ['cents that only a tag sets apart', { css: 'p', type: 'number' }, '<p>$12<sup>99</sup>', null],
  ['a date from its datetime', { css: 'time', type: 'date' }, '<time datetime="2026-03-05">today</time>', '2026-03-05'],
  ['a url from its href', { css: 'a', type: 'url' }, '<a href="../x#y">', `${SITE}/x#y`],
  [
    'a url against the base',
    { css: 'img@data-src', type: 'url' },
    '<base href="/b/"><img data-src=i.png>',
    `${SITE}/b/i.png`,
  ],
  ['a script for a url', { css: 'a', type: 'url' }, '<a href="javascript:go()">', null],
  ['html', { css: 'div', type: 'html' }, '<div> <p>a &lt; b </div>', '<p>a &lt; b </p>'],
  ['markdown', { css: 'div', type: 'markdown' }, '<div><h2>A</h2><a href=x>b</a></div>', `## A\n\n[b](${SITE}/dir/x)`],
  ['json', { css: 'div@data-x', type: 'json' }, `<div data-x='{"a":[1,false]}'>`, { a: [1, false] }],
  ['broken json', { css: 'script', type: 'json' }, '<h1>A</h1><script>{a:1}</script>', null],
  [
    'nested fields',
    { css: 'li', many: true, fields: { id: '@id', name: 'b' } },
    '<li id=1><b>a</b><li id=2>',
    [
      { id: '1', name: 'a' },
      { id: '2', name: null },
    ],
  ],
])('%s', async (_name, field, html, value) => expect(await valueFor(field, html)).toEqual(value));

test('numbers in json keep their digits', async () => {
  const json = '{"id":12345678901234567890,"price":1.10}';
  expect(stringifyJson(await valueFor({ css: 'script', type: 'json' }, `<script>${json}</script>`))).toBe(json);
});

test('a value that does not fit its type is null, and counted', async () => {
  const { read } = await site({ extract: [{ fields: { prices: { css: 'b', type: 'number', many: true } } }] });
  expect(await read('/', '<b>1.299,50</b><b>2</b>')).toMatchObject({
    records: [{ value: { prices: [null, 2] } }],
    counts: { unreadable: 1 },
  });
});

describe("the tree is a browser's", () => {
  test.each([
    ['an implied tbody', 'body > table > tbody > tr:nth-child(2) > td', '<table><tr><td>a<tr><td>found</table>'],
    ['a block that closes a paragraph', 'p + div', '<p>a<div>found</div>'],
    ['misnested formatting', 'p > b', '<b>a<p>found</b></p>'],
    ['content moved out of a table', 'body > i + span', '<table>a<i></i>b<tr>c<span>found</span></table>'],
    [
      'inert templates and noscripts',
      'h1',
      '<template><h1>a</h1></template><noscript><h1>b</h1></noscript><h1>found</h1>',
    ],
    ['classes in quirks mode', '.price', '<p class=Price>found'],
    ['classes in standards mode', '.price', '<!doctype html><p class=Price>a<p class=price>found'],
    ['escapes', String.raw`#\31 23 > .md\:flex`, '<div id=123><p class="md:flex">found'],
    [':has and :contains', 'tr:has(> th:contains("UPC")) td', '<table><tr><th>Tax<td>a<tr><th>UPC<td>found</table>'],
    ['positions', 'p:nth-of-type(2):not(:nth-child(even))', '<p>a</p> <hr><!-- --><p>found'],
    ['the root', 'html > body', 'found'],
    ['SVG names in mixed case', ':is(SVG) textPath', '<svg><text><textPath>found</textPath></text></svg>'],
  ])('%s', async (_name, css, html) => expect(await valueFor(css, html)).toBe('found'));

  test.each([
    ['nesting', '<div>'.repeat(MAX_NESTING)],
    ['attributes', `<p ${Array.from({ length: MAX_ATTRIBUTES + 1 }, (_, n) => `a${n}`).join(' ')}>`],
  ])('a page over the limit on %s is refused by name', async (limit, html) => {
    await expect(valueFor('p', html)).rejects.toMatchObject({ kind: 'fatal', message: expect.stringContaining(limit) });
  });

  test.each(['text', 'html', 'markdown'])('%s is read at the deepest nesting allowed', async (type) => {
    expect(await valueFor({ css: 'body', type }, `${'<div>'.repeat(MAX_NESTING - 2)}deep`)).toContain('deep');
  });
});

describe('each', () => {
  test('fields are read within each match, and an empty match gives no record', async () => {
    const html = '<table><tr><th>Name<tr id=a><td>1<td><i><b>x</b></i><tr id=b><td>2<td><b>y</b></table>';
    expect(await extract({ id: '@id', n: '> td', inner: 'i b', outer: 'table b' }, html, { each: 'tr' })).toEqual([
      { id: 'a', n: '1', inner: 'x', outer: null },
      { id: 'b', n: '2', inner: null, outer: null },
    ]);
  });

  test('a field can be the match itself, or its sibling', async () => {
    expect(
      await extract({ term: ':scope', meaning: '+ dd b' }, '<dl><dt>a<dd><b>1</b><dt>b<dt>c<dd><b>3</b></dl>', {
        each: 'dt',
      }),
    ).toEqual([
      { term: 'a', meaning: '1' },
      { term: 'b', meaning: null },
      { term: 'c', meaning: '3' },
    ]);
  });
});

describe('an empty extraction', () => {
  test("keeps the body's first 200 characters", async () => {
    const body = `<p>${'é'.repeat(196)}😀 and more`;
    const failure = await extract({ title: 'h1' }, body).catch((error) => error);
    expect(failure.kind).toBe('empty');
    expect(failure.message.endsWith(`<p>${'é'.repeat(196)}😀`)).toBe(true);
  });

  test('names a required field', async () => {
    const fields = {
      title: 'h1',
      offer: { css: 'div', fields: { price: { css: 'b', type: 'number', required: true } } },
    };
    await expect(extract(fields, '<h1>a</h1><div><b>soon</b></div>')).rejects.toMatchObject({
      kind: 'empty',
      message: expect.stringContaining('offer.price'),
    });
  });

  test('is what `each` gives with no match, unless the rule allows it', async () => {
    await expect(extract({ name: 'b' }, '<p>', { each: 'li' })).rejects.toMatchObject({ kind: 'empty' });
    expect(await extract({ name: 'b' }, '<p>', { each: 'li', allowEmpty: true })).toEqual([]);
  });
});

test('a NUL in a page is dropped from its text, as in a browser', async () => {
  expect(await valuesOf({ extract: [{ fields: { name: 'p' } }] }, '<p>a\0b</p>')).toEqual([{ name: 'ab' }]);
});
