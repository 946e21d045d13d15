import { expect, test } from 'vitest';
import { explainRules } from '../../../shared/formats/html/explain.js';
import { fields } from '../../../shared/formats/html/schema.js';

const PAGE = `<h1></h1><img class=photo data-src=a.png><i class=price>1.299,50</i>
  <ul><li><b>one</b></li><li>two</li><li><b>three</b></li></ul>`;

async function explain(written: object, each?: string, html = PAGE) {
  const rule = { each, fields: fields.parse(written), allowEmpty: false };
  const found = await explainRules({ html, url: 'http://shop.test/', encoding: 'utf-8' }, [rule], 'UTC');
  return found.map(({ field, empty, of, why }) => `${field} ${empty}/${of}: ${why}`);
}

test.for([
  ['table', 'nothing matches `table`'],
  ['ul > li.sold b', 'nothing matches `ul > li.sold b`, though something matches `ul > li`'],
  ['img@src', 'the <img> has no attribute src; it has class, data-src'],
  ['h1', 'the text of the <h1> is blank'],
  [{ css: '.price', type: 'number' }, '"1.299,50" does not read as type number in locale en'],
  [{ css: 'li', type: 'json' }, '"one" does not read as type json'],
])('%j: %s', async ([field, why]) => {
  expect(await explain({ filled: 'li', x: field })).toEqual([`x 1/1: ${why}`]);
});

test('within `each`, it counts the elements, and tells a selector that reaches outside them', async () => {
  expect(await explain({ price: '.price' }, 'li')).toEqual([
    'price 3/3: `.price` matches on the page, but not within the <li> that it is looked for in; `from: page` would find it',
  ]);
  expect(await explain({ name: 'b' }, 'li')).toEqual([expect.stringContaining('name 1/3')]);
  expect(await explain({ name: 'b' }, 'tr')).toEqual(['each 1/1: nothing matches `tr`']);
});

test('it goes into nested fields, and knows a page that scripts fill in', async () => {
  expect(await explain({ list: { css: 'ul', fields: { first: 'b', link: 'a' } } })).toEqual([
    'list.link 1/1: nothing matches `a`',
  ]);
  expect(await explain({ title: 'h1' }, undefined, '<div id=app></div><script src=app.js></script>')).toEqual([
    expect.stringContaining('its scripts may fill it in'),
  ]);
});
