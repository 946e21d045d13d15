// Measures a page in one pass: how much text each element holds, and of what kind.
import { type Element, isTag, isText } from 'domhandler';
import { separatorOf } from '../../html/shown-text.js';
import { UNSHOWN } from '../../html/tree.js';
import { type Content, walk } from '../content.js';
import { NOT_PROSE } from '../write.js';
import { type Label, labelOf } from './labels.js';

/** An element with its measures. Each counts all that it holds, and text is counted in letters. */
export interface Box {
  element: Element;
  parent: Box | undefined;
  children: Box[];
  isBlock: boolean;
  /** What its class and id say that it is. */
  label: Label | undefined;
  text: number;
  /** The text within links. */
  linked: number;
  /** The text outside links in paragraphs of some length, in code and in tables of data. */
  prose: number;
  links: number;
  headings: number;
  images: number;
  /** Blocks of code and tables of data. */
  exhibits: number;
  /** Fields that a reader fills in. */
  inputs: number;
  /** The text that is in no inner block, and the part of it that is within links. */
  own: number;
  ownLinked: number;
}

/** A shorter paragraph is a label, a date or a name. */
const LEAST_PROSE = 50;

export const isHeading = ({ name }: Element): boolean => name.length === 2 && /h[1-6]/.test(name);

function newBox(element: Element, parent: Box | undefined, isBlock: boolean, label?: Label): Box {
  const box: Box = {
    element,
    parent,
    children: [],
    isBlock,
    label,
    text: 0,
    linked: 0,
    prose: 0,
    links: 0,
    headings: 0,
    images: 0,
    exhibits: 0,
    inputs: 0,
    own: 0,
    ownLinked: 0,
  };
  parent?.children.push(box);
  return box;
}

/** Letters, near enough. A Chinese, Japanese or Korean character says as much as three. */
function lengthOf(text: string): number {
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 32) length += code >= 0x2e80 && code < 0xd800 ? 3 : 1;
  }
  return length;
}

/** The boxes of the content in document order. The first holds all its roots. */
export function measureBoxes(content: Content, html: Element): Box[] {
  const top = newBox(html, undefined, true);
  const boxes = [top];
  let [box, block, inLinks, inCode] = [top, top, 0, 0];

  function enter(element: Element): boolean | (() => void) {
    const { name } = element;
    if (name === 'img') box.images++;
    if (name === 'input' || name === 'textarea' || name === 'select')
      box.inputs += element.attribs.type === 'hidden' ? 0 : 1;
    if (UNSHOWN.has(name) || NOT_PROSE.has(name) || name === 'head' || element.children.length === 0) return false;
    if (inCode > 0) return true;
    const isBlock = separatorOf(element) !== '';
    const isLink = name === 'a' && element.attribs.href !== undefined;
    const isCode = name === 'pre' || name === 'code';
    const [outer, outerBlock] = [box, block];
    const inner = newBox(element, outer, isBlock, isCode ? undefined : labelOf(element));
    boxes.push(inner);
    box = inner;
    if (isBlock) block = inner;
    if (isLink) inLinks++;
    if (isCode) inCode++;
    return () => {
      if (isLink) {
        inLinks--;
        inner.links++;
      }
      if (isCode) inCode--;
      if (isHeading(element)) inner.headings++;
      else if (inner.own - inner.ownLinked >= LEAST_PROSE) inner.prose += inner.own - inner.ownLinked;
      if (name === 'pre' || (name === 'table' && isData(inner))) {
        inner.exhibits++;
        inner.prose = inner.text - inner.linked;
      }
      add(outer, inner, 1);
      [box, block] = [outer, outerBlock];
    };
  }

  for (const root of content.roots) {
    const leave = enter(root);
    if (typeof leave !== 'function') continue;
    walk(content, root, (node) => {
      if (isTag(node)) return enter(node);
      if (!isText(node)) return false;
      const length = lengthOf(node.data);
      box.text += length;
      block.own += length;
      if (inLinks > 0) {
        box.linked += length;
        block.ownLinked += length;
      }
      return false;
    });
    leave();
  }
  return boxes;
}

function isData(table: Box): boolean {
  const row = table.children.find(({ element }) => element.name !== 'caption')?.children[0];
  return row?.children.some(({ element }) => element.name === 'th') ?? false;
}

export function add(outer: Box, inner: Box, sign: 1 | -1): void {
  outer.text += sign * inner.text;
  outer.linked += sign * inner.linked;
  outer.prose += sign * inner.prose;
  outer.links += sign * inner.links;
  outer.headings += sign * inner.headings;
  outer.images += sign * inner.images;
  outer.exhibits += sign * inner.exhibits;
  outer.inputs += sign * inner.inputs;
}
