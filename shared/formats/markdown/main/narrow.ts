// The rules that go by position: what is above the headline, and what is beside the part with most of the text.
import type { Box } from './boxes.js';
import { Is, isSection } from './labels.js';
import { holdsHead, isVital, type Layout, PASSAGE, sumOf } from './layout.js';

const liveChildren = (box: Box): Box[] => box.children.filter((child) => !child.isDropped);
const isParagraph = (box: Box): boolean => box.isText && box.prose > 0;

/** What comes before the headline is the site's, unless it is much of the page or reads like its start. */
export function dropAboveHeadline({ headline, top }: Layout): void {
  const above: Box[] = [];
  for (let inner = headline; inner?.parent; inner = inner.parent) {
    for (const box of liveChildren(inner.parent)) if (box.first < inner.first) above.push(box);
  }
  const isOwn = (box: Box): boolean =>
    box.exhibits > 0 ||
    isParagraph(box) ||
    (box.prose > 0 && box.parent === headline?.parent) ||
    (box.element.name === 'h1' && box.linked === 0);
  if (sumOf(above, 'prose') > top.prose * 0.25 || sumOf(above, 'text') > top.text * 0.6 || above.some(isOwn)) return;
  for (const box of above) if (box.text > 0 && !box.is(Is.note | Is.standfirst)) box.drop();
}

/**
 * Goes down through the boxes that hold most of the page's text, as far as the one in which that text is laid out, and
 * judges their siblings on the way. An article keeps few of them. Any other page loses only those that are mostly links.
 */
export function narrow(layout: Layout, isArticle: boolean): void {
  const { top, headline } = layout;
  const total = top.prose;
  for (let box = top; box.own <= PASSAGE; ) {
    const children = liveChildren(box);
    const core = coreOf(layout, box, children, isArticle);
    if (!core || core.prose <= total * 0.3) return;
    const others = children.filter((other) => other !== core);
    // Some sites send the next few stories with this one.
    const isWhole = isArticle && core.element.name === 'article' && layout.isTitled && core.holds(headline);
    const design = designOf(core);
    const isAlike = (other: Box): boolean => !isWhole && design !== 'div' && designOf(other) === design;
    const goesOn = (other: Box): boolean => other.prose > other.text * 0.6 && isAlike(other);
    if (!isWhole && isInText(core, others)) return;
    if (others.some((other) => other.prose > PASSAGE && goesOn(other))) return;

    for (const other of others) {
      if (other.exhibits > 0 || other.is(Is.note) || isParagraph(other) || goesOn(other)) continue;
      const isHead = other.first < core.first && (other.isHeading || other.first > (headline?.first ?? 0));
      if (isHead || holdsHead(layout, other)) {
        if (isArticle) trimHead(layout, other);
      } else if (isArticle ? isWhole || isBesideArticle(other, core, total) : isLinks(other) && !isAlike(other)) {
        other.drop();
      }
    }
    box = core;
  }
}

/** The child that holds an article's text by its name, or else the one with most of the box's text. */
function coreOf({ column, headline }: Layout, box: Box, children: Box[], isArticle: boolean): Box | undefined {
  const isMarked = (child: Box): boolean =>
    child.holds(column) && (column?.is(Is.body) || (child.element.name === 'article' && child.holds(headline)));
  // Cards and posts are content, though they have little prose.
  const weigh = ({ prose, text }: Box): number => prose + (isArticle ? 0 : (text - prose) * 0.3);
  const core =
    (isArticle ? children.find(isMarked) : undefined) ?? children.find((child) => weigh(child) >= weigh(box) * 0.6);
  return core?.isText || core?.isExhibit ? undefined : core;
}

/** Its tag and classes, without the numbers and hashes that set one of a kind apart. */
const designOf = ({ element, classes = '' }: Box): string => `${element.name} ${classes}`.replace(/\d\w*/g, '').trim();

/** Whether the core is only the longest part of a text: one of its sections, or a box among its paragraphs. */
function isInText(core: Box, others: Box[]): boolean {
  if (isSection(core.element) && others.some((other) => other.headings > 0 && isSection(other.element))) return true;
  const paragraphs = others.filter(isParagraph).length;
  return paragraphs > 1 || (paragraphs === 1 && others.some((other) => other.isHeading && other.first > core.first));
}

/** An article may go on in a box of another design, if that is named so, is longer or has much prose. */
function isBesideArticle(box: Box, core: Box, total: number): boolean {
  if (box.is(Is.body)) return box.prose <= box.text * 0.6;
  if (core.is(Is.body) && box.text < core.text) return true;
  const isLonger = box.text > core.text && box.linked < box.text * 0.2;
  return !isLonger && (box.prose < total * 0.35 || box.prose < box.text * 0.8);
}

const isLinks = (box: Box): boolean =>
  !box.isText &&
  !(box.headings > 0 && isSection(box.element)) &&
  box.prose < box.text * 0.4 &&
  box.linked > box.text * 0.2;

/** Of what is above an article's text, keeps the headings, the prose, the lists and the picture. */
function trimHead(layout: Layout, box: Box): void {
  if (box.isHeading || box.isExhibit || box === layout.standfirst || box.text === 0 || box.is(Is.note)) return;
  if (box.is(Is.title) && box.linked === 0) return;
  const isPicture = box.images === 1 && box.links === 0;
  const isPoints = box.isText && box.children.length > 1 && box.links === 0;
  if (box.prose + box.headings === 0 && !isVital(layout, box) && !isPicture && !isPoints) box.drop();
  else if (box.own === 0 && holdsHead(layout, box)) for (const child of liveChildren(box)) trimHead(layout, child);
}
