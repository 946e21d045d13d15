import { expect, test } from 'vitest';
import { outlineOf } from '../../shared/formats/html/outline.js';
import { parseTree } from '../../shared/formats/html/parse-tree.js';
import { hasOtherWords, markOf } from '../../shared/sources/text-mark.js';

const mark = (text: string) => markOf(outlineOf(parseTree(`<p>${text}`)), new URL('https://example.com/'), undefined);
const words = (stem: string) =>
  Array.from({ length: 900 }, (_, i) => stem + String.fromCharCode(0x430 + (i % 30), 0x430 + i / 30)).join(' ');

test('a long text has a new digest after an edit at its end, and other words only once it is rewritten', () => {
  const before = mark(`${words('река')} да`);
  const edited = mark(`${words('река')} до`);
  expect(edited.digest).not.toBe(before.digest);
  expect([hasOtherWords(before, edited), hasOtherWords(before, mark(words('море')))]).toEqual([false, true]);
});
