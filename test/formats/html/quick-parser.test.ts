import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkQuickTree } from '../../support/reference-tree.js';
import { malformedPage, tagSoup } from './malformed-html.js';

const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.PAGES ?? 2000);

test.each([
  ['pages with faults', malformedPage],
  ['tag soup', tagSoup],
])('the quick parser gives the standard tree or none, and takes a good share of %s', (_name, pages) => {
  let taken = 0;
  fc.assert(
    fc.property(pages, (html) => {
      if (checkQuickTree(html)) taken++;
    }),
    { seed, numRuns },
  );
  expect(taken / numRuns).toBeGreaterThan(1 / 3);
  expect(taken).toBeLessThan(numRuns);
});

test.each([
  ['implied html, head and body', '<title>a &amp; b</title>text'],
  ['unclosed paragraphs and items', '<p>a<p>b<ul><li>c<li>d</ul><dl><dt>e<dd>f</dl>'],
  ['implied parts of a table', '<table><col><td><b>a<td>b<tr><th>c</table>'],
  ['stray end tags', '<div>a</span>b</p></b></td></div>'],
  ['an icon', '<svg viewbox="0 0 1 1"><title>a</title><use xlink:href="#b"/></svg>'],
  ['a list of options', '<select><optgroup><option>a<option>b</select>'],
  ['templates', '<head><template><p>a</template></head><form><template><form><b>b<template></template></template>c'],
  ['markup in a script', '<script><!-- "<a href=/no>" --></script>'],
  ['a script between head and body', '<head></head><script></script><body>'],
])('it takes %s', (_name, html) => {
  expect(checkQuickTree(html)).toBe(true);
});

test.each([
  ['stray content in a table', '<table><a href=/a>a</a><tr><td>b</table>'],
  ['misnested formatting', '<b><p>a</b>b'],
  ['formatting that outlives its paragraph', '<p><b>a<p>b'],
  ['a link in a link', '<a href=/a><a href=/b>'],
  ['four of one formatting element', '<b id=a><b><b><b><b></b></b></b></b>a'],
  ['a template of table rows', '<template><tr><td>a</template>'],
  ['HTML in SVG', '<svg><p>a'],
  ['a script within a script', '<script><!--<script></script><a href=/a>--></script>'],
  ['a second body', '<body><body class=a>'],
  ['a page that ends in a tag', '<a href="/a'],
])('it leaves %s to the full parser', (_name, html) => {
  expect(checkQuickTree(html)).toBe(false);
});
