import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkQuickTree } from '../../support/reference-tree.js';
import { malformedPage, misnesting, tagSoup } from './malformed-html.js';

const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.PAGES ?? 2000);

test.each([
  ['pages with faults', malformedPage],
  ['tag soup', tagSoup],
  ['misnested tags', misnesting],
])('the quick parser gives the standard tree or none, and takes a good share of %s', (_name, pages) => {
  let taken = 0;
  fc.assert(
    fc.property(pages, (html) => {
      if (checkQuickTree(html)) taken++;
    }),
    { seed, numRuns },
  );
  expect(taken / numRuns).toBeGreaterThan(2 / 3);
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
  ['stray content in a table', '<table>a<a href=/a>b</a><form><input type=hidden><input><tr> <td>c</td>d<table>'],
  ['misnested formatting', '<b class=a><i><u><s><em><span><p>a</b>b</i>c'],
  ['formatting that outlives its paragraph', '<p><b>a<p>b<table><td>c</table>d'],
  ['a link in a link', '<a href=/a>a<div><a href=/b>b</div><table><a href=/c>'],
  ['four formatting elements that are alike', '<p><b id=a><b><b><b><b></p>a'],
  ['HTML in SVG', '<svg><foreignobject><p>a</p></foreignobject><g><![CDATA[<b>]]><p>b'],
  ['MathML', '<math definitionurl=a><mi><b>x</b></mi><mspace/></math>'],
  ['a script within a script', '<script><!--<script></script><a href=/a>--></script>'],
  ['a second html, head, body and doctype', '<body id=a><!doctype html><html lang=en><head><body id=b class=c>'],
  ['a form that ends early', '<form><div><p>a</form>b</div>c'],
  ['stray tags in a select', '<select><div><option><b>a</b></div></select>'],
  ['a page that ends in a tag', 'a<a href="/a'],
  ['a page that ends in a script', '<script>a</scr'],
  ['a page that ends in a comment', 'a<!--b--'],
])('it takes %s', (_name, html) => {
  expect(checkQuickTree(html)).toBe(true);
});

test.each([
  ['a template of table rows', '<template><tr><td>a</template>'],
  ['frames', '<frameset><frame src=/a></frameset>'],
  ['a NUL', 'a\0b'],
  ['over a hundred unclosed formatting tags', Array.from({ length: 101 }, (_, id) => `<b id=${id}>`).join('')],
])('it leaves %s to the full parser', (_name, html) => {
  expect(checkQuickTree(html)).toBe(false);
});

test.each([
  '<p class="a" ROLE="main">x</p><p class="role" title="hidden">y</p>',
  '<p id=a style=display:none>x</p><p id="b"hidden>y</p><p\fAria-Hidden="true">z</p>',
  '<body class="a"><p>x</p><body hidden role="main">',
  '<p><b style="display: none">x<p>y',
  '<svg><g xlink:role="main"></g></svg>',
])('the quick parser misses no role, style or hiding in %j', (html) => {
  expect(checkQuickTree(html)).toBeTruthy();
});
