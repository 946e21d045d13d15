import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../../shared/base/records/json.js';
import { withinTimeLimit } from '../../../shared/formats/html/time-limit.js';
import { createSource } from '../../../shared/sources/registry.js';
import { siteExplainer } from '../../../shared/sources/site/explain.js';
import { SITE, siteConfig, valuesOf } from '../../sources/site/read.js';

const extract = (fields: object, html: string, rule: object = {}) => valuesOf({ extract: [{ fields, ...rule }] }, html);
const valueFor = async (field: unknown, html: string) =>
  (await extract({ field }, html, { allowEmpty: true }))[0]?.field ?? null;
const ld = (value: unknown) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;

const PAGE = `<html lang="en-GB"><h1>Desk</h1><p class=meta>Added 2024<p class=meta>SKU: AB-12, 25 x 14 cm, Größe 7
  <table><tr><th>Height<td>74 cm<tr><th>Weight<td id=w>31.5 kg</table>
  <a rel=help href="../care/9?x=1" title="Oil it"> <b>Care</b> notes</a><!-- note --><svg viewBox="0 0 1 1"><text>Hi</text></svg>
  ${ld([{ '@type': 'Organization', name: 'Shop' }])}<script type="application/ld+json">{broken</script>
  ${ld({ '@graph': [{ '@type': ['Thing', 'https://schema.org/Product'], name: 'Oak', text: '<b>Solid</b>', image: 'a.png', offers: [{ price: '1299.50' }, { price: 7.5 }] }] })}
  ${ld({ '@type': 'Product', name: 'Lamp', sku: 'L1' })}
  <script id=data>{"stock":{"left":4,"sold":false,"price":1.234,"shops":[{"at":"York"},{"at":"Bath"}]}}</script>
  <script>window.state = {"user":{"id":5}};</script>`;

test.each([
  [{ css: '.meta', regex: 'SKU: ([\\w\\-]+)' }, 'AB-12'],
  [{ css: '.meta', regex: '\\d+ x \\d+' }, '25 x 14'],
  [{ css: '.meta', regex: 'x (\\d+) cm', type: 'number' }, 14],
  [{ css: '.meta', regex: 'EAN (\\d+)|(?<=SKU\\: )(\\w+)' }, 'AB'],
  [{ css: '.meta', regex: '(?i)gr\\p{L}+ (\\d)' }, '7'],
  [{ css: '.meta', regex: 'EAN: (\\d+)' }, null],
  [{ css: 'td', regex: '(\\d+) cm', many: true }, ['74']],
  [{ css: 'a@href', regex: '/(\\d+)', type: 'number' }, 9],
  [{ xpath: "//th[.='Weight']/following-sibling::td", type: 'number' }, 31.5],
  [{ xpath: '//table/tbody//TH', many: true }, ['Height', 'Weight']],
  [{ xpath: '(//td | //h1)[1]' }, 'Desk'],
  [{ xpath: '//td[@id]/preceding::th[1]' }, 'Weight'],
  [{ xpath: "//a[@rel='help']/@title" }, 'Oil it'],
  [{ xpath: '//a', attr: 'title' }, 'Oil it'],
  [{ xpath: '//a/@href', type: 'url' }, `${SITE}/care/9?x=1`],
  [{ xpath: '//a/text()' }, 'notes'],
  [{ xpath: '//comment()' }, 'note'],
  [{ xpath: '//svg[@viewBox]/text' }, 'Hi'],
  [{ xpath: "id('w')[lang('en')]" }, '31.5 kg'],
  [{ xpath: 'count(//td) div 4', type: 'number', locale: 'de' }, 0.5],
  [{ xpath: 'boolean(//h2)', type: 'json' }, false],
  [{ xpath: "substring-after(//td, ' ')" }, 'cm'],
  [{ xpath: 'string(//h2)' }, null],
  [{ xpath: '//tr', many: true, fields: { name: { xpath: 'th' } } }, [{ name: 'Height' }, { name: 'Weight' }]],
  [{ jsonLd: 'Organization' }, { '@type': 'Organization', name: 'Shop' }],
  [{ jsonLd: 'Product', path: 'name' }, 'Oak'],
  [{ jsonLd: 'Product', path: 'name', many: true }, ['Oak', 'Lamp']],
  [{ jsonLd: 'Product', path: 'sku' }, null],
  [{ jsonLd: 'Product', path: 'offers[1].price', type: 'text' }, '7.5'],
  [{ jsonLd: 'Product', path: 'offers.price', regex: '^\\d+' }, '1299'],
  [{ jsonLd: 'Product', path: 'image[0]', type: 'url' }, `${SITE}/dir/a.png`],
  [{ jsonLd: 'Product', path: 'text', type: 'markdown' }, '**Solid**'],
  [{ jsonLd: 'Product', path: 'offers', type: 'text' }, null],
  [{ jsonLd: 'Recipe', path: 'name' }, null],
  [{ css: '#data', type: 'json', path: 'stock.shops[0]' }, { at: 'York' }],
  [{ css: '#data', path: 'stock.sold' }, false],
  [{ css: '#data', path: 'stock.price', type: 'number', locale: 'de' }, 1.234],
  [{ css: '#data', path: '$..at', many: true }, ['York', 'Bath']],
  [{ css: '#data', path: 'stock.shops', many: true, fields: { to: { path: 'at' } } }, [{ to: 'York' }, { to: 'Bath' }]],
  [{ css: 'script', regex: 'state = (.*);', path: 'user.id' }, 5],
])('%j gives %j', async (field, value) => {
  expect(await valueFor(field, PAGE)).toEqual(value);
});

test('a price in a list of offers keeps its digits', async () => {
  const price = await valueFor({ jsonLd: 'Product', path: 'offers.price', type: 'number' }, PAGE);
  expect(stringifyJson(price)).toBe('1299.50');
});

test('`from: page` reads outside the match, and makes no record of an empty row', async () => {
  const fields = { room: { css: 'h1', from: 'page' }, name: 'td' };
  expect(await extract(fields, '<h1>Study</h1><table><tr><th>Name<tr><td>a<tr><td>b', { each: 'tr' })).toEqual([
    { room: 'Study', name: 'a' },
    { room: 'Study', name: 'b' },
  ]);
});

test('an XPath does not multiply the elements that it reaches in several ways', async () => {
  const html = `${'<div>'.repeat(60)}<i>deep</i>${'</div>'.repeat(60)}${'<b>x</b>'.repeat(500)}`;
  const fields = { deep: { xpath: `${'//div'.repeat(10)}//i` }, all: { xpath: 'count(//b)', type: 'number' } };
  expect(await extract(fields, html)).toEqual([{ deep: 'deep', all: 500 }]);
});

test('work that backtracks without end is stopped, and later work is not harmed', () => {
  expect(() => withinTimeLimit(() => /(a+)+$/.test(`${'a'.repeat(60)}!`), 0.05)).toThrow(/limit of 0.05 seconds/);
  expect(withinTimeLimit(() => 7)).toBe(7);
});

describe('a preview', () => {
  async function reasons(rule: object) {
    const response = {
      url: `${SITE}/`,
      status: 200,
      headers: { 'content-type': 'text/html' },
      body: Buffer.from(PAGE),
    };
    const { empty } = await siteExplainer(await siteConfig({ extract: [rule] })).explain(response, false);
    return empty.map(({ why }) => why);
  }

  test.each([
    [{ css: 'h1', regex: '\\d+' }, 'the regex `\\d+` does not match "Desk"'],
    [{ css: 'h1', regex: 'D(.)', type: 'number' }, '"e" does not read as type number in locale en'],
    [{ xpath: '//h2' }, 'the XPath `//h2` finds nothing'],
    [
      { xpath: '//table[1]/tr' },
      'the XPath `//table[1]/tr` finds nothing; rows stand in a <tbody>, as in a browser, so write `//tr`',
    ],
    [{ xpath: '//a/@title', type: 'date' }, '"Oil it" does not read as type date in locale en'],
    [{ jsonLd: 'Recipe' }, 'the page has no JSON-LD of type Recipe; it has Organization, Thing, Product'],
    [{ jsonLd: 'Product', path: 'offers.cost' }, 'there is nothing at `offers.cost`; `offers` is a list of 2'],
    [{ css: '#data', path: 'stock.n' }, 'there is nothing at `stock.n`; `stock` has left, sold, price, shops'],
    [{ css: '#data', path: 'stock', type: 'text' }, 'the value is an object, which does not read as type text'],
    [{ css: 'h1', path: 'a' }, '"Desk" does not read as type json'],
  ])('says why %j is empty', async (field, why) => {
    expect(await reasons({ fields: { field } })).toEqual([why]);
  });
});

describe('`each` over embedded JSON', () => {
  const fields = { id: { path: 'id' }, title: { css: 'h1', from: 'page' } };
  const items = '[{"id":9007199254740993},{"id":"b; &amp;"},{"other":1},null]';

  test.each([
    [{ css: 'script', path: 'a.items' }, `<script>{"a":{"items":${items}}}</script>`],
    [
      { css: 'script', regex: '(?s)list = (\\[.*?\\]);' },
      `<script>go()</script><script>list = [\n${items.slice(1)}; go()</script>`,
    ],
    [
      { css: 'p@data-all', path: '$.byId.*' },
      `<p data-all='{"byId":{"x":{"id":9007199254740993},"y":{"id":"b; &amp;amp;"}}}'>`,
    ],
  ])('%j gives each item with every digit', async (each, html) => {
    expect(stringifyJson(await extract(fields, `<h1>T</h1>${html}`, { each }))).toBe(
      '[{"id":9007199254740993,"title":"T"},{"id":"b; &amp;","title":"T"}]',
    );
  });
});

test.each([
  [{ fields: { a: { css: 'p', regex: '(' } } }, 'fields.a.regex: Invalid regular expression'],
  [{ fields: { a: { css: 'p', xpath: '//p' } } }, 'fields.a.xpath: a field is found in one way'],
  [{ fields: { a: { jsonLd: 'Product', path: 'a..b' } } }, 'fields.a.path: "a..b" is not a path'],
  [{ fields: { a: { xpath: '//p[' } } }, 'fields.a.xpath: expected XPath 1.0'],
  [{ fields: { a: { xpath: "//p[ends-with(., 'x')]" } } }, 'it has no function ends-with()'],
  [{ fields: { a: { xpath: '//p[@id=$id]' } } }, 'there is no variable $id'],
  [{ fields: { a: 'b' }, detail: { link: { xpath: '//o:p' }, fields: { b: 'b' } } }, 'detail.link.xpath: expected'],
  [{ each: { css: 'script' }, fields: { a: 'name' } }, 'fields.a: this field is read from JSON'],
  [
    { fields: { a: 'b' }, detail: { link: 'a', fields: { a: 'b' } } },
    'detail.fields.a: the rule has a field of this name',
  ],
  [
    { fields: { a: 'b' }, detail: { link: { css: 'a', many: true }, fields: { b: 'b' } } },
    'detail.link: a link is one URL',
  ],
])('the rule %j is refused before any request', async (rule, message) => {
  await expect(siteConfig({ extract: [rule] }).then(createSource)).rejects.toThrow(message);
});
