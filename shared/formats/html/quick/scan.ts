// The quick parser: one pass that jumps from tag to tag, and decodes no attribute or text until a rule reads it.
//
// It gives exactly the tree that the HTML standard gives, or nothing. It knows the rules that only open and close
// elements, and gives up at those that move, clone or merge them (stray content in a table, misnested formatting, a
// second <body>), at MathML, frames and a template of table rows, and at a page that ends within a tag, comment or script.
import type { Element } from 'domhandler';
import { exactTree } from '../exact-tree.js';
import { MAX_TAGS, overLimit } from '../limits.js';
import { type Tree, treeOf } from '../tree.js';
import { CLOSE, endOfName, SLASH, skipAttributes } from './attributes.js';
import { nameReader, standsAt } from './names.js';
import { appendText, decodeReferences, lazyElement } from './nodes.js';
import { Outline } from './outline.js';
import { type Tag, tagNamed } from './tags.js';
import { UNSURE, unsure } from './unsure.js';

const BANG = 33;
const OPEN = 60;
const QUESTION_MARK = 63;
const COMMENT_END = /--!?>/g;
const RAW_ENDS = new Map<string, RegExp>();

const tagAt = nameReader(tagNamed);
const isLetter = (code: number): boolean => (code | 32) >= 97 && (code | 32) <= 122;

function find(pattern: RegExp, html: string, from: number): RegExpExecArray {
  pattern.lastIndex = from;
  return pattern.exec(html) ?? unsure();
}

/** Gives an element such as <script> its text, and says where its end tag ends. */
function passRawText(html: string, from: number, element: Element): number {
  const { name } = element;
  if (!RAW_ENDS.has(name)) RAW_ENDS.set(name, new RegExp(`</${name}[\\t\\n\\f />]`, 'gi'));
  const { index } = find(RAW_ENDS.get(name) as RegExp, html, from);
  const text = html.slice(from, index);
  // After these two, the next </script> is only text.
  if (name === 'script' && text.includes('<!--') && /<script/i.test(text)) unsure();
  if (name === 'textarea') appendText(element, decodeReferences(text).replace(/^\n/, ''), false);
  else appendText(element, text, name === 'title');
  return Math.abs(skipAttributes(html, index + 2 + name.length));
}

function passStartTag(html: string, from: number, outline: Outline): number {
  const nameEnd = endOfName(html, from);
  const tag = tagAt(html, from, nameEnd);
  const end = skipAttributes(html, nameEnd);
  const at = Math.abs(end);
  const element = lazyElement(tag.name, html, nameEnd, at);
  outline.start(tag, element, end < 0);
  // In SVG this element was not used, and a <style> or <title> is like any other.
  if (tag.role === 'raw' && element.parent) return passRawText(html, at, element);
  if (tag.role !== 'pre') return at;
  if (html.startsWith('&#', at) || html.startsWith('&NewLine', at)) unsure();
  return html[at] === '\n' ? at + 1 : at;
}

function passEndTag(html: string, from: number, outline: Outline): number {
  const innermost: Tag | undefined = outline.body.open.tags.at(-1);
  const length = innermost?.name.length ?? 0;
  if (innermost && html.charCodeAt(from + length) === CLOSE && standsAt(innermost.name, html, from)) {
    outline.end(innermost);
    return from + length + 1;
  }
  if (!isLetter(html.charCodeAt(from))) unsure();
  const nameEnd = endOfName(html, from);
  outline.end(tagAt(html, from, nameEnd));
  return Math.abs(skipAttributes(html, nameEnd));
}

/** What begins with `<!` or `<?`: a doctype, a comment, or something else that is read as a comment. */
function passDeclaration(html: string, from: number, outline: Outline): number {
  if (html.startsWith('!--', from)) {
    if (html.startsWith('>', from + 3) || html.startsWith('->', from + 3)) unsure();
    const { index, 0: end } = find(COMMENT_END, html, from + 3);
    outline.comment(html.slice(from + 3, index));
    return index + end.length;
  }
  const end = html.indexOf('>', from);
  const text = end < 0 || html.startsWith('![CDATA[', from) ? unsure() : html.slice(from, end);
  if (/^!doctype/i.test(text)) outline.doctype(!/^!doctype html$/i.test(text) && exactTree(`<${text}>`).quirksMode);
  else outline.comment(text.replace(/^!/, ''));
  return end + 1;
}

function scan(html: string): Tree {
  const outline = new Outline();
  let textStart = 0;
  let tags = 0;
  for (let at = html.indexOf('<'); at >= 0; at = html.charCodeAt(at) === OPEN ? at : html.indexOf('<', at)) {
    const code = html.charCodeAt(++at);
    const isStart = isLetter(code);
    if (!isStart && code !== SLASH && code !== BANG && code !== QUESTION_MARK) continue;
    if (++tags > MAX_TAGS) throw overLimit(MAX_TAGS, 'tags and comments');
    if (at - 1 > textStart) outline.text(html.slice(textStart, at - 1));
    if (isStart) at = passStartTag(html, at, outline);
    else if (code === SLASH) at = passEndTag(html, at + 1, outline);
    else at = passDeclaration(html, at, outline);
    textStart = at;
  }
  outline.text(html.slice(textStart));
  outline.finish();
  return treeOf(outline.body.open.all, outline.body.quirksMode);
}

/** V8 is slow to search a text for NUL, so a caller whose bytes had no zero among them says so. */
export function quickTree(html: string, mayHoldNul = true): Tree | undefined {
  if (mayHoldNul && html.includes('\0')) return undefined;
  try {
    return scan(html.includes('\r') ? html.replace(/\r\n?/g, '\n') : html);
  } catch (error) {
    if (error === UNSURE) return undefined;
    throw error;
  }
}
