import { expect, test } from 'vitest';
import { exactTree } from '../../../shared/formats/html/exact-tree.js';
import { outlineOf } from '../../../shared/formats/html/outline.js';
import { quickTree } from '../../../shared/formats/html/quick/scan.js';

test.each([
  ['<p class="a">one</p><p HIDDEN>two</p><p>three</p>', 'one three'],
  ['<p>one</p><p Aria-Hidden=true>two</p><p\nSTYLE="display:&#110;one">three</p>', 'one'],
  ["<p>one</p><div class='a' ROLE='main'>two<b role=navigation>three</b></div>", 'two'],
  ['<p title="hidden role style">one</p>', 'one'],
  ['<p>one</p><form>Sign in <input type=password></form><form>two</form>', 'one two'],
])('both parsers give the same outline of %j', (html, text) => {
  const outline = outlineOf(quickTree(html) ?? expect.unreachable());
  expect(outline.text).toBe(text);
  expect(outline).toEqual(outlineOf(exactTree(html)));
});
