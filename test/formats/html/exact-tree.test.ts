import { load } from 'cheerio';
import type { Element } from 'domhandler';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactTree } from '../../../shared/formats/html/exact-tree.js';
import { innerHtml } from '../../../shared/formats/html/tree.js';
import { malformedPage } from './malformed-html.js';

const agrees = (html: string) => innerHtml(exactTree(html).elements[0] as Element) === load(html)('html').html();

test("the full parser's savings leave the standard tree", () => {
  fc.assert(fc.property(malformedPage, agrees), { seed: 2, numRuns: Number(process.env.PAGES ?? 200) });
});

test('so they do in a page that is long enough to have its text joined on the way', () => {
  expect(agrees(`<table>${' '.repeat(600_000)}${'stray '.repeat(80_000)}<td>a</table>`)).toBe(true);
});
