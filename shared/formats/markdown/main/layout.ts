// A measured page, as the rules that choose its content see it.
import type { Box } from './boxes.js';
import { Is } from './labels.js';

export interface Layout {
  /** In document order. The first is `top`. */
  boxes: Box[];
  top: Box;
  headline: Box | undefined;
  standfirst: Box | undefined;
  /** Whether the headline is also the page's title. */
  isTitled: boolean;
  /** Where the page's longest run of paragraphs is, unless it has none of some length. */
  column: Box | undefined;
}

export const holdsHead = ({ headline, standfirst }: Layout, box: Box): boolean =>
  box.holds(headline) || box.holds(standfirst);

/** Whether a box is more than a rule may drop on the evidence of its shape or its name. */
export const isVital = (layout: Layout, box: Box): boolean => box.exhibits > 0 || holdsHead(layout, box);

/** Visits the boxes that are left, from the outside in, but not notes, code and tables of data. `false` skips what is within. */
export function eachBox({ boxes }: Layout, visit: (box: Box) => boolean): void {
  for (let at = 1; at < boxes.length; at++) {
    const box = boxes[at] as Box;
    const isWhole = box.isExhibit || (box.is(Is.note) && !box.is(Is.clutter | Is.unseen));
    if (box.isDropped || isWhole || !visit(box) || box.isDropped) at = box.last;
  }
}

export function nextSibling({ boxes }: Layout, box: Box): Box | undefined {
  const next = boxes[box.last + 1];
  return next?.parent === box.parent ? next : undefined;
}

/** Less prose than this is a notice or a question, and no article. */
export const LEAST_ARTICLE = 400;

/** This much prose is a sentence or two, and more than a control says about itself. */
export const PASSAGE = 150;

/** The box with the most prose in its own paragraphs, which may each have a wrapper. Names weigh for it and against. */
export function findColumn(boxes: Box[]): Box | undefined {
  const total = (boxes[0] as Box).prose;
  let [best, most, doubtedUntil]: [Box | undefined, number, number] = [undefined, LEAST_ARTICLE, -1];
  for (let at = 0; at < boxes.length; at++) {
    const box = boxes[at] as Box;
    if (box.prose <= LEAST_ARTICLE || box.isText) {
      at = box.last;
      continue;
    }
    const isDoubted = box.is(Is.comments | Is.comment | Is.clutter) && box.prose < total * 0.9;
    if (isDoubted) doubtedUntil = Math.max(doubtedUntil, box.last);
    let prose = box.own;
    for (const child of box.children) {
      if (child.isText || child.isExhibit) prose += child.prose;
      else if (child.links === 0 && child.headings === 0 && child.text < 1000) prose += child.prose / 2;
    }
    const weight = (prose * (box.is(Is.body) ? 2 : 1)) / (at <= doubtedUntil ? 4 : 1);
    if (weight > most) [best, most] = [box, weight];
  }
  return best;
}

export const sumOf = (boxes: Box[], measure: 'text' | 'prose'): number =>
  boxes.reduce((sum, box) => sum + box[measure], 0);
