// Text full of Markdown's own characters goes into random HTML. A real parser must read the same text back, under the
// same marks and in the same blocks.
import { isTag, isText } from 'domhandler';
import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { parseTree } from '../../../shared/formats/html/parse-tree.js';
import { urlResolver } from '../../../shared/formats/html/resolve-url.js';
import { pageMarkdown } from '../../../shared/formats/markdown/markdown.js';

const PIECES = [
  ...'ab1 *_`~[]()<>!#-+=|\\&:.$^"é€😀\n\u00a0',
  ...['  ', '1. ', '2) ', '- ', '---', '```', '~~~', '<b>', '<!--', '&amp;', '&#35;', '[a]: b', '[x] ', '\\|', ':-'],
  ...['http://a.test/', 'www.a.test', 'a@b.test', '<1@b.test>', 'a_b'],
];
const LINK = 'http://link.test/(a)?b&copy;|`';
const escapeHtml = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');
const joined = (part, maxLength = 3) => fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(''));
const within = (tags, inner) =>
  fc.tuple(fc.constantFrom(...tags), inner).map(([tag, html]) => `<${tag}>${html}</${tag}>`);
const text = joined(fc.constantFrom(...PIECES)).map(escapeHtml);

function phrase(depth, mayLink = true) {
  const leaves = [
    text,
    text,
    within(['code'], text),
    fc.constant('<br>'),
    text.map((alt) => `<img src=i alt="${alt}">`),
  ];
  if (depth === 0) return joined(fc.oneof(...leaves), 2);
  const marked = within(['strong', 'em', 'del', 'sup', 'span'], phrase(depth - 1, mayLink));
  const link = phrase(depth - 1, false).map((html) => `<a href="${escapeHtml(LINK)}">${html}</a>`);
  return joined(fc.oneof(...leaves, { arbitrary: marked, weight: 6 }, ...(mayLink ? [link] : [])));
}

function blocks(depth) {
  const row = fc.tuple(phrase(1), phrase(1)).map(([a, b]) => `<tr><td>${a}<td>${b}`);
  const leaves = [within(['p', 'p', 'h2'], phrase(3)), within(['pre'], text), within(['table'], joined(row, 2))];
  if (depth === 0) return joined(fc.oneof(...leaves), 2);
  const inner = blocks(depth - 1);
  const item = fc
    .tuple(fc.constantFrom('', '', ' value=1', ' value=9'), inner)
    .map(([value, html]) => `<li${value}>${html}</li>`);
  return joined(fc.oneof(...leaves, within(['blockquote'], inner), within(['ul', 'ol'], joined(item))));
}

/** Each character and image with the marks and blocks around it. A bare URL that the parser links is still text. */
function reading(element, around = { marks: [], blocks: '' }, found = []) {
  let number = Number(element.attribs.start ?? 1) - 1;
  for (const node of element.children) {
    const note = (what) => found.push(`${what} ${[...new Set(around.marks)].sort()} ${around.blocks}`);
    if (isText(node)) for (const char of node.data.replace(/\s/g, '')) note(char);
    if (!isTag(node)) continue;
    const { name, attribs } = node;
    let { marks, blocks } = around;
    if (name === 'img') note(`image ${attribs.alt.replace(/\s/g, '')}`);
    else if (name === 'a') marks = decodeURI(attribs.href) === LINK ? [...marks, name] : marks;
    else if (name === 'li') {
      number = Number(attribs.value ?? number + 1);
      blocks += element.name === 'ol' ? `/${number}.` : '/-';
    } else if (name === 'td' || name === 'th') blocks += `/cell ${element.children.filter(isTag).indexOf(node)}`;
    else if (/^(strong|em|del|sup|code)$/.test(name)) marks = element.name === 'pre' ? marks : [...marks, name];
    else if (!/^(p|span|[uo]l|t(head|body|r))$/.test(name)) blocks += `/${name}`;
    reading(node, { marks, blocks }, found);
  }
  return found;
}

test('a parser of GitHub Flavored Markdown reads back what the page said', () => {
  const options = { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] };
  const property = fc.property(blocks(2), (html) => {
    const tree = parseTree(`<!doctype html>${html}`);
    const markdown = pageMarkdown(tree, urlResolver('http://a.test/', 'utf-8'));
    const readBack = parseTree(`<!doctype html>${micromark(markdown, options)}`);
    expect(reading(readBack.elements[0]), markdown).toEqual(reading(tree.elements[0]));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
