// The quick parser: one pass that jumps from tag to tag, and decodes no attribute or text until a rule reads it.
//
// It gives exactly the tree that the HTML standard gives, or nothing. It gives up at what pages seldom hold, such as
// frames, a template of table rows or a NUL.
import type { Element } from 'domhandler';
import { html as standard } from 'parse5';
import { exactTree } from '../exact-tree.js';
import { MAX_TAGS, overLimit } from '../limits.js';
import { type Tree, treeOf } from '../tree.js';
import { CLOSE, endOfName, SLASH, skipAttributes, skipPlainAttributes, UNFINISHED } from './attributes.js';
import { isForeign } from './foreign.js';
import { nameReader, standsAt } from './names.js';
import { appendText, decodeReferences, lazyElement } from './nodes.js';
import { Outline } from './outline.js';
import { endOfRawText } from './raw-text.js';
import { type Tag, tagNamed } from './tags.js';
import { UNSURE, unsure } from './unsure.js';

const BANG = 33;
const OPEN = 60;
const QUESTION_MARK = 63;
const COMMENT_END = /--!?>/g;

const LONGEST_KEPT_NAME = 64;
const tagAt = nameReader(tagNamed, LONGEST_KEPT_NAME);
const isLetter = (code: number): boolean => (code | 32) >= 97 && (code | 32) <= 122;

/** Gives an element such as <script> its text, and says where its end tag ends. */
function passRawText(html: string, from: number, element: Element): number {
  const { name } = element;
  const end = endOfRawText(html, from, name);
  const text = html.slice(from, end);
  if (name === 'textarea') appendText(element, decodeReferences(text).replace(/^\n/, ''), false);
  else appendText(element, text, name === 'title');
  return Math.abs(skipAttributes(html, end + 2 + name.length)) || html.length;
}

function passStartTag(html: string, from: number, outline: Outline): number {
  const nameEnd = endOfName(html, from);
  const plainEnd = skipPlainAttributes(html, nameEnd);
  const end = plainEnd || skipAttributes(html, nameEnd);
  if (end === UNFINISHED) return html.length;
  const tag = tagAt(html, from, nameEnd);
  const at = Math.abs(end);
  const element = lazyElement(tag.name, html, nameEnd, at, plainEnd !== 0);
  outline.start(tag, element, end < 0);
  if (tag.role !== 'raw' && tag.role !== 'pre') return at;
  // A <select> passes over these tags, and in SVG a <style> or <title> is like any other.
  if (!element.parent || element.namespace !== standard.NS.HTML) return at;
  if (tag.role === 'raw') return passRawText(html, at, element);
  if (html.startsWith('&#', at) || html.startsWith('&NewLine', at) || html.startsWith('</>', at)) unsure();
  return html[at] === '\n' ? at + 1 : at;
}

function passEndTag(html: string, from: number, outline: Outline): number {
  const { tags } = outline.body.open;
  if (tags.length > 0) {
    const innermost = tags[tags.length - 1] as Tag;
    const end = from + innermost.name.length;
    if (end < html.length && html.charCodeAt(end) === CLOSE && standsAt(innermost.name, html, from)) {
      outline.end(innermost);
      return end + 1;
    }
  }
  if (html.charCodeAt(from) === CLOSE) return tags.at(-1)?.frames ? unsure() : from + 1;
  if (!isLetter(html.charCodeAt(from))) return from < html.length ? passOddComment(html, from, outline) : unsure();
  const nameEnd = endOfName(html, from);
  const end = skipAttributes(html, nameEnd);
  if (end === UNFINISHED) return html.length;
  outline.end(tagAt(html, from, nameEnd));
  return Math.abs(end);
}

function indexOrEnd(html: string, sought: string, from: number): number {
  const at = html.indexOf(sought, from);
  return at < 0 ? html.length : at;
}

/** Markup that means nothing, such as `<?xml ?>`, is a comment up to the next `>`. */
function passOddComment(html: string, from: number, outline: Outline): number {
  const end = indexOrEnd(html, '>', from);
  outline.comment(html.slice(from, end));
  return end + 1;
}

function passComment(html: string, from: number, outline: Outline): number {
  if (html.startsWith('>', from) || html.startsWith('->', from)) {
    outline.comment('');
    return html.indexOf('>', from) + 1;
  }
  COMMENT_END.lastIndex = from;
  const end = COMMENT_END.exec(html);
  outline.comment(end ? html.slice(from, end.index) : html.slice(from).replace(/(--!|--?)$/, ''));
  return end ? COMMENT_END.lastIndex : html.length;
}

/** `from` is just past a `<!`. */
function passDeclaration(html: string, from: number, outline: Outline): number {
  if (html.startsWith('--', from)) return passComment(html, from + 2, outline);
  const { open } = outline.body;
  if (html.startsWith('[CDATA[', from) && open.tags.length > 0 && isForeign(open.tag)) {
    if (open.tag.role === 'holder') unsure();
    const end = indexOrEnd(html, ']]>', from);
    appendText(open.node, html.slice(from + '[CDATA['.length, end), false);
    return end + ']]>'.length;
  }
  if (!/^doctype$/i.test(html.slice(from, from + 'doctype'.length))) return passOddComment(html, from, outline);
  const end = indexOrEnd(html, '>', from) + 1;
  const doctype = html.slice(from - 2, end);
  if (outline.isAtStart) outline.doctype(!/^<!doctype html>$/i.test(doctype) && exactTree(doctype).quirksMode);
  return end;
}

function scan(html: string): Tree {
  const outline = new Outline();
  let textStart = 0;
  let tags = 0;
  for (
    let at = html.indexOf('<');
    at >= 0;
    at = at < html.length && html.charCodeAt(at) === OPEN ? at : html.indexOf('<', at)
  ) {
    const code = html.charCodeAt(++at);
    const isStart = isLetter(code);
    if (!isStart && code !== SLASH && code !== BANG && code !== QUESTION_MARK) continue;
    if (++tags > MAX_TAGS) throw overLimit(MAX_TAGS, 'tags and comments');
    if (at - 1 > textStart) outline.text(html.slice(textStart, at - 1));
    if (isStart) at = passStartTag(html, at, outline);
    else if (code === SLASH) at = passEndTag(html, at + 1, outline);
    else if (code === BANG) at = passDeclaration(html, at + 1, outline);
    else at = passOddComment(html, at, outline);
    textStart = at;
  }
  outline.text(html.slice(textStart));
  outline.finish();
  return treeOf(outline.body.open.inDocumentOrder(), outline.body.quirksMode);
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
