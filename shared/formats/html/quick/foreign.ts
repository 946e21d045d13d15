// SVG and MathML, which the standard calls foreign content.
import type { Element } from 'domhandler';
import { html } from 'parse5';
import { endsForeignContent, svgName } from '../parse5-internals.js';
import type { OpenElements } from './open-elements.js';
import { describeTag, type Tag } from './tags.js';
import { unsure } from './unsure.js';

const SVG_HOLDERS = new Set(['desc', 'foreignobject', 'title']);
const MATH_HOLDERS = new Set(['mi', 'mn', 'mo', 'ms', 'mtext']);
/** These have rules of their own. */
const RARE = new Set(['annotation-xml', 'malignmark', 'mglyph']);
/** Names that SVG shares with HTML. parse5 would take an element of any other such name for HTML's. */
const SHARED = new Set(['a', 'font', 'image', 'math', 'script', 'style', 'svg', 'title']);

/** What a tag is in foreign content. */
interface Meaning {
  isHtml: boolean;
  inSvg: Tag;
  inMath: Tag;
}

const MEANINGS = new WeakMap<Tag, Meaning>();

function meaningOf(tag: Tag): Meaning {
  const known = MEANINGS.get(tag);
  if (known) return known;
  const { name } = tag;
  const meaning = {
    isHtml: endsForeignContent(name, {}),
    inSvg: describeTag(name, SVG_HOLDERS.has(name) ? 'holder' : 'foreign'),
    inMath: describeTag(name, MATH_HOLDERS.has(name) ? 'holder' : 'foreign'),
  };
  MEANINGS.set(tag, meaning);
  return meaning;
}

export const isForeign = ({ role }: Tag): boolean => role === 'foreign' || role === 'holder';

export function openForeign(open: OpenElements, tag: Tag, element: Element, selfClosing: boolean): void {
  const isSvg = open.tag.role === 'foreign' ? open.node.namespace === html.NS.SVG : tag.name === 'svg';
  element.namespace = isSvg ? html.NS.SVG : html.NS.MATHML;
  if (isSvg) element.name = svgName(tag.name);
  if (selfClosing) open.add(element);
  else open.push(isSvg ? meaningOf(tag).inSvg : meaningOf(tag).inMath, element);
}

/** Takes a start tag within a foreign element. False if the rules for HTML are to have it instead. */
export function startForeign(open: OpenElements, tag: Tag, element: Element, selfClosing: boolean): boolean {
  if (RARE.has(tag.name)) unsure();
  if (open.tag.role === 'holder') return false;
  if (tag.name === 'font' ? endsForeignContent(tag.name, element.attribs) : meaningOf(tag).isHtml) {
    leaveForeign(open);
    return false;
  }
  if (tag.role !== 'inline' && !SHARED.has(tag.name)) unsure();
  openForeign(open, tag, element, selfClosing);
  return true;
}

export function leaveForeign(open: OpenElements): void {
  while (open.tag.role === 'foreign') open.pop();
}

/** Takes an end tag within a foreign element. False if the rules for HTML are to have it instead. */
export function endForeign(open: OpenElements, { name }: Tag): boolean {
  const depth = open.tags.findLastIndex((tag) => tag.name === name || !isForeign(tag));
  if (!isForeign(open.tags[depth] as Tag)) return false;
  open.close(depth);
  return true;
}
