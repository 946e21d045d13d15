// The rules that drop parts of a page wherever they are: by their names, by their titles and by their shapes.
import { textOf } from '../../html/tree.js';
import type { Box } from './boxes.js';
import { Is, isSection } from './labels.js';
import { eachBox, holdsHead, isVital, type Layout, nextSibling, PASSAGE, sumOf } from './layout.js';

const CELL = /^(?:td|th|dt|dd)$/;

/** Whether dropping it would leave a gap in a sentence, a heading or a row. A cell full of links is a menu. */
function isPartOfLine(box: Box): boolean {
  if (box.isBlock) return CELL.test(box.element.name) && box.links < 3;
  const { block } = box;
  return block.isHeading || CELL.test(block.element.name) || block.own - (box.text - box.linked) > 30;
}

const holdsBody = ({ column }: Layout, box: Box): boolean => box.holds(column) && column?.is(Is.body) === true;

export function findComments(layout: Layout): Box[] {
  const found: Box[] = [];
  eachBox(layout, (box) => {
    // A manual may call its descriptions comments. A reader's has an author or a date, or a form to reply with.
    const isComments = box.is(Is.comments) || (box.is(Is.comment) && (box.has(Is.credit) || box.inputs > 0));
    if (!isComments || box.isHeading || holdsHead(layout, box) || holdsBody(layout, box)) return true;
    if (!isPartOfLine(box)) found.push(box);
    return false;
  });
  return found;
}

/** Drops what has one of the labels. A name can mislead, so it does not count against a box that is most of the page. */
export function dropLabelled(layout: Layout, labels: number): void {
  const { column } = layout;
  const { prose, text } = layout.top;
  const byClass = new Map<string | undefined, Box[]>();
  eachBox(layout, (box) => {
    if (!box.is(labels) || holdsHead(layout, box) || holdsBody(layout, box) || box.listings > 0) return true;
    if (box.isHeading && !box.is(Is.unseen)) return false;
    const isBesideColumn = box.is(Is.clutter) && column !== undefined && !box.holds(column) && !column.holds(box);
    const isMost = box.prose > Math.max(PASSAGE, prose * 0.5) || box.text > text * (box.is(Is.clutter) ? 0.7 : 0.6);
    if (!isBesideColumn && (isMost || box.exhibits > 0)) return true;
    const isWritten = box.prose > Math.max(PASSAGE, box.text * 0.6);
    if (isWritten && !box.is(labels & ~Is.controls)) return true;
    if (!box.is(Is.unseen) && isPartOfLine(box)) return false;
    const parts = byClass.get(box.classes) ?? [];
    byClass.set(box.classes, parts);
    parts.push(box);
    return false;
  });
  for (const parts of byClass.values()) {
    if (parts.length === 1 || sumOf(parts, 'text') <= text * 0.6) for (const box of parts) box.drop();
  }
}

/** As in "Figure 2:", by which the text refers to it. */
const NUMBERED = /^\s*\p{L}+\.?\s?\d{1,2}\s?[.:：–—]/u;

/** Drops an article's bylines, dates, tags and the captions of its photographs. The photographs stay. */
export function dropCredits(layout: Layout): void {
  const { prose } = layout.top;
  eachBox(layout, (box) => {
    if (box.element.name === 'blockquote' || box.isHeading) return false;
    if (!box.is(Is.credit | Is.caption) || isVital(layout, box) || box.prose > Math.max(PASSAGE, prose * 0.15))
      return true;
    if (box.is(Is.caption) && box.images > 0) return true;
    if (!isPartOfLine(box) && !(box.is(Is.caption) && NUMBERED.test(textOf(box.element)))) box.drop();
    return false;
  });
}

/** Some frameworks put a whole page in a form, so only a small one goes. */
export function dropForms(layout: Layout): void {
  const { prose, text } = layout.top;
  eachBox(layout, (box) => {
    const isForm = box.element.name === 'form' && box.inputs > 0;
    if (isForm && !isVital(layout, box) && box.text < text * 0.4 && box.prose <= prose * 0.3) box.drop();
    return box.inputs > 0;
  });
}

const CLUTTER_TITLES = [
  '(?:related|similar|recommended|recent|latest|popular|more|other) (?:\\w+ )?(?:articles?|posts?|stor(?:y|ies)|news)',
  '(?:related|similar|recommended) (?:content|products|threads|reads|videos|coverage|searches)|latest blogs?',
  'trending(?: now)?|most (?:read|popular|viewed)|recommended for you|read (?:next|more|also)|up next|more from .*',
  'you (?:may|might) (?:also )?(?:like|be interested).*|from (?:our|the) blog',
  '(?:about|meet) the authors?|share this.*|follow us.*|advertisement',
  '(?:leave|post) a (?:reply|comment).*|customer reviews|customers also .*|frequently bought .*|recently viewed.*',
  '(?:subscribe|sign up) (?:to|for) .*(?:newsletter|updates).*',
];
const CLUTTER_TITLE = new RegExp(`^(?:${CLUTTER_TITLES.join('|')})[:…!]?$`, 'i');

/** Drops what stands under a title such as "Related stories". */
export function dropTitled(layout: Layout): void {
  const { prose, text } = layout.top;
  const mayGo = (box: Box): boolean => !isVital(layout, box) && box.prose <= prose * 0.4 && box.text <= text * 0.5;
  const isLinks = (box: Box | undefined): box is Box =>
    box !== undefined && !box.isDropped && !box.isHeading && box.linked >= box.text * 0.3 && mayGo(box);
  eachBox(layout, (title) => {
    if (CELL.test(title.element.name) || title.element.name === 'li') return title.text > PASSAGE;
    if (!title.isBlock || title.text > 60 || (title.own < title.text && !title.isHeading)) return true;
    if (title.text < 6 || !mayGo(title) || !CLUTTER_TITLE.test(textOf(title.element).trim())) return false;
    let part = title;
    while (part.parent?.start === title.start && mayGo(part.parent)) part = part.parent;
    if (part.text === title.text) {
      // Nothing wraps the title with its links, so they are what follows it. A heading above prose is the text's own.
      let next = nextSibling(layout, part);
      if (title.isHeading && next?.isDropped === false && !isLinks(next)) return false;
      for (; isLinks(next); next = nextSibling(layout, next)) next.drop();
    }
    part.drop();
    return false;
  });
}

const isCard = (box: Box): boolean =>
  !box.isDropped &&
  !box.isText &&
  box.images + box.headings > 0 &&
  box.text > 15 &&
  box.text < 500 &&
  box.linked > box.text * 0.1 &&
  !isSection(box.element);

const POINTER = /^\W{0,3}(?:read (?:more|also|next)|also read|related(?: \w+)?|more|don.t miss|watch)\s?[:|>–—-]/i;

/** A paragraph such as "Read more: …", which is little but a link. */
const isPointer = (box: Box): boolean =>
  box.text < 250 && box.linked > box.text * 0.5 && POINTER.test(textOf(box.element).trim());

/** Drops an article's rows of cards that lead to other pages, and its boxes of links. The lists in its text stay. */
export function dropTeasers(layout: Layout): void {
  const { column } = layout;
  const { text } = layout.top;
  eachBox(layout, (box) => {
    if (box.isHeading || box.links === 0) return false;
    if (box.element.name === 'table') return box.holds(column);
    if (!box.isBlock || isVital(layout, box) || box.holds(column)) return true;
    if (box.text > text * (!column || column.holds(box) ? 0.35 : 0.6)) return true;
    const cards = box.children.filter(isCard);
    const isRow = cards.length > 1 && sumOf(cards, 'text') > box.text * 0.8;
    const isLinks = box.linked > box.text * 0.6 && !box.isText && !box.parent?.isText;
    if (isLinks && isSection(box.element)) return false;
    if (isRow || isLinks || isPointer(box)) box.drop();
    return !box.isText;
  });
}
