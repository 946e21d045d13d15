import { expect, test } from 'vitest';
import { valuesOf } from '../../sources/site/read.js';

async function fieldOf(html: string, options: object = {}) {
  const fields = { field: { css: 'main', ...options } };
  return (await valuesOf({ extract: [{ fields, allowEmpty: true }] }, `<main>${html}</main>`))[0]?.field ?? null;
}

test.each([
  ['Un<b>break</b>able <span>H</span><span>-frame</span>', 'Unbreakable H-frame'],
  ['<h3>Oak</h3><ul><li>Width 120</li><li>80 kg</li></ul>In stock', 'Oak\nWidth 120\n80 kg\nIn stock'],
  ['<table><tr><td>12<td>5<tr><td>7</table>', '12 5\n7'],
  ['<p>One</p> <p>Two</p>', 'One Two'],
  ['<span style="display:block">1</span>2', '1\n2'],
  ['<span style="display:none">0012</span>12<span hidden>7</span>', '0012 12 7'],
  ['<select><option>S<option>M</select>', 'S\nM'],
  ['<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>へ', '東京へ'],
  ['2<sup>64</sup>-2, 5 m<sup>2</sup>, H<sub>2</sub>O', '2^64-2, 5 m2, H2O'],
])('the text of %s is %j', async (html, text) => expect(await fieldOf(html)).toBe(text));

test.each([
  ['<div>12</div><div>,99</div><div>€</div>', 12.99],
  ['1<span>&nbsp;</span>299', 1299],
  ['<p>12</p><p>kg</p>', 12],
  ['<table><tr><td>12</td> <td>345</td></table>', null],
  ['12<br>345', null],
])('in French, the number in %s is %s', async (html, number) =>
  expect(await fieldOf(html, { type: 'number', locale: 'fr' })).toBe(number),
);

test('a day and a time in two blocks are one date', async () => {
  expect(await fieldOf('<div>5 March 2026</div><div>8:30 pm</div>', { type: 'date' })).toBe('2026-03-05T20:30:00Z');
});
