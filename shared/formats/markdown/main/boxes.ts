// Measures a page in one pass: how much text each element holds, and of what kind.

import { type ChildNode, type Element, isTag, isText } from 'domhandler';
import { commonAttributes } from '../../html/quick/nodes.js';
import { separatorOf } from '../../html/shown-text.js';
import { UNSHOWN } from '../../html/tree.js';
import { isCodeBlock } from '../code.js';
import { type Content, type Visit, walk } from '../content.js';
import { NOT_PROSE } from '../write.js';
import { labeller } from './labels.js';

/** A shorter paragraph is a label, a date or a name. */
const LEAST_PROSE = 50;
const HEADINGS = new Set(['h1', 'h2', 'h3', 'h4', 'h5', 'h6']);
/** What an author's text is made of, as against the boxes that a template lays it out in. */
const TEXTS = new Set([...HEADINGS, ...'p ul ol dl pre blockquote figure details'.split(' ')]);
/** Deeper elements count as part of the one around them. That bounds the work of dropping a box. */
const MAX_DEPTH = 100;
const INPUTS = new Set(['input', 'textarea', 'select']);

/** An element with the measures of all that it holds and that is not dropped. Text is counted in letters. */
export class Box {
  readonly children: Box[] = [];
  /** Flags of `Is`. */
  label = 0;
  /** Those of the boxes within it, dropped or not. */
  labelsWithin = 0;
  readonly isHeading: boolean;
  /** Itself, or the block whose lines it is part of. */
  readonly block: Box;
  /** Whether it is a block of code or a table of data. */
  isExhibit = false;
  readonly depth: number;
  /** Its place among all boxes, and that of the last box within it. */
  first = 0;
  last = 0;
  /** How much of the page's text comes before it. */
  start = 0;
  isDropped = false;
  text = 0;
  /** The text within links. */
  linked = 0;
  /** The text outside links in paragraphs of some length, in code and in tables of data. */
  prose = 0;
  links = 0;
  headings = 0;
  images = 0;
  /** Blocks of code and tables of data. */
  exhibits = 0;
  /** Blocks of code alone. */
  listings = 0;
  inputs = 0;
  /** The text outside links that is in no inner block. */
  own = 0;

  constructor(
    readonly element: Element,
    readonly parent: Box | undefined,
    readonly isBlock: boolean,
  ) {
    this.isHeading = HEADINGS.has(element.name);
    this.block = isBlock || !parent ? this : parent.block;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get isText(): boolean {
    return TEXTS.has(this.element.name);
  }

  get classes(): string | undefined {
    return commonAttributes(this.element).class;
  }

  is(flags: number): boolean {
    return (this.label & flags) !== 0;
  }

  has(flags: number): boolean {
    return (this.labelsWithin & flags) !== 0;
  }

  holds(inner: Box | undefined): boolean {
    return inner !== undefined && inner.first >= this.first && inner.first <= this.last;
  }

  add(inner: Box, sign: 1 | -1): void {
    this.text += sign * inner.text;
    this.linked += sign * inner.linked;
    this.prose += sign * inner.prose;
    this.links += sign * inner.links;
    this.headings += sign * inner.headings;
    this.images += sign * inner.images;
    this.exhibits += sign * inner.exhibits;
    this.listings += sign * inner.listings;
    this.inputs += sign * inner.inputs;
  }

  /** Leaves it out, and takes its measures from those of the boxes around it. */
  drop(): void {
    if (this.isDropped) return;
    this.isDropped = true;
    for (let outer = this.parent; outer; outer = outer.isDropped ? undefined : outer.parent) outer.add(this, -1);
  }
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
  const labelOf = labeller();
  const top = new Box(html, undefined, true);
  const boxes = [top];
  let [box, inLinks, inCode, seen] = [top, 0, false, 0];

  function enter(element: Element): Visit {
    const { name } = element;
    if (name === 'img') box.images++;
    else if (INPUTS.has(name) && element.attribs.type !== 'hidden') box.inputs++;
    if (element.children.length === 0 || UNSHOWN.has(name) || NOT_PROSE.has(name) || name === 'head') return false;
    // A highlighter's classes, such as `comment`, say nothing about the page.
    if (inCode || box.depth === MAX_DEPTH) return true;
    const isListing = name !== 'code' && isCodeBlock(content, element);
    inCode = isListing || name === 'code' || name === 'math';
    box = new Box(element, box, isListing || separatorOf(element) !== '');
    box.first = boxes.push(box) - 1;
    box.start = seen;
    box.isExhibit = isListing;
    if (isListing) box.listings++;
    if (isLink(element)) inLinks++;
    return leave;
  }

  function leave(): void {
    const [inner, outer] = [box, box.parent as Box];
    const { element } = inner;
    inner.last = boxes.length - 1;
    if (!inCode && inner.text + inner.images > 0) inner.label = labelOf(element);
    inCode = false;
    if (isLink(element)) {
      inLinks--;
      inner.links++;
    }
    if (inner.isHeading) inner.headings++;
    else if (inner.own >= LEAST_PROSE) inner.prose += inner.own;
    inner.isExhibit ||= element.name === 'table' && holdsData(inner);
    if (inner.isExhibit) {
      inner.exhibits++;
      inner.prose = inner.text - inner.linked;
    }
    outer.children.push(inner);
    outer.add(inner, 1);
    outer.labelsWithin |= inner.label | inner.labelsWithin;
    box = outer;
  }

  function visit(node: ChildNode): Visit {
    if (!isText(node)) return isTag(node) && enter(node);
    const length = lengthOf(node.data);
    seen += length;
    box.text += length;
    if (inLinks > 0) box.linked += length;
    else box.block.own += length;
    return false;
  }

  for (const root of content.roots) {
    if (!enter(root)) continue;
    walk(content, root, visit);
    leave();
  }
  top.last = boxes.length - 1;
  return boxes;
}

const isLink = (element: Element): boolean => element.name === 'a' && commonAttributes(element).href !== undefined;

/** A table of data has a header, or several short rows of plain text. Any other may lay the page out. */
function holdsData(table: Box): boolean {
  const rows =
    table.children.find(({ element }) => element.name === 'thead' || element.name === 'tbody')?.children ?? [];
  if (rows[0]?.children.some(({ element }) => element.name === 'th')) return true;
  const isPlain = table.headings + table.inputs === 0 && table.linked < table.text * 0.3;
  return isPlain && rows.length > 2 && table.text < rows.length * 200;
}
