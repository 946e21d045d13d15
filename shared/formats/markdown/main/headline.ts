// Finds a page's headline, and the standfirst below it.
import type { Element } from 'domhandler';
import { descendants, isHidden, type Tree, textOf } from '../../html/tree.js';
import { type Content, nextElement, parentElement } from '../content.js';
import type { Box } from './boxes.js';
import { type Declared, fold } from './declared.js';
import { Is, labeller } from './labels.js';

const LONGEST_HEADLINE = 400;
const LEAST_RIVAL = 20;
const LONGEST_STANDFIRST = 600;
/** A byline and a share bar may come between the headline and the standfirst. */
const LONGEST_GAP = 200;
/** A page with more `<h1>` than this uses them for something else. */
const MOST_TRIED = 20;

/** How much of the page's title an element's text is, from 0 to 1. */
function shareOfTitle(element: Element, { titles }: Declared): number {
  const text = fold(textOf(element));
  return Math.max(...titles.map((title) => (title.includes(text) ? text.length / (title.length || 1) : 0)));
}

/** The rest of a title is the site's name. */
const LEAST_SHARE = 0.4;

export const isTitle = (element: Element, declared: Declared): boolean => shareOfTitle(element, declared) > LEAST_SHARE;

/** The heading that is most like the title, or else the first `<h1>`. One that is a link may be the site's name. */
export function findHeadline(boxes: Box[], declared: Declared): Box | undefined {
  let [best, most]: [Box | undefined, number] = [undefined, 0];
  for (const box of boxes) {
    const { name } = box.element;
    const isNamed = name === 'h2' || (box.is(Is.title) && box.own > 0 && box.isBlock);
    if ((name !== 'h1' && !isNamed) || box.text === 0 || box.text > LONGEST_HEADLINE) continue;
    // A word or two, such as a term or a tab's name, can be the whole title by chance.
    if (name !== 'h1' && best && box.text < LEAST_RIVAL) continue;
    const share = shareOfTitle(box.element, declared);
    const score = (share > LEAST_SHARE ? 1 + share : 0) + (name !== 'h1' ? 0 : box.linked === box.text ? 0.3 : 0.9);
    if (score > most) [best, most] = [box, score];
  }
  return best;
}

const isDescription = (element: Element, { description }: Declared): boolean =>
  description.length >= 20 && fold(textOf(element)).startsWith(description.slice(0, 60));

export function findStandfirst(boxes: Box[], headline: Box, declared: Declared): Box | undefined {
  const end = headline.start + headline.text + LONGEST_GAP;
  for (let at = headline.last + 1; at < boxes.length; at++) {
    const box = boxes[at] as Box;
    if (box.start > end) break;
    if (box.text === 0 || box.text > LONGEST_STANDFIRST) continue;
    if ((box.is(Is.standfirst) && box.linked < box.text / 2) || (box.own > 0 && isDescription(box.element, declared)))
      return box;
  }
  return undefined;
}

/** A headline, with its standfirst, that stands in the page's banner or above its `<main>`. */
export function headOutside(content: Content, { named }: Tree, declared: Declared): Element[] {
  const roots = new Set(content.roots);
  const headline = named('h1')
    .slice(0, MOST_TRIED)
    .find((element) => isTitle(element, declared) && isOutside(content, roots, element));
  if (!headline) return [];
  const next = nextElement(headline);
  const isStandfirst =
    next !== undefined &&
    !content.omits(next) &&
    !descendants(next, [next]).some((element) => roots.has(element)) &&
    textOf(next).trim().length <= LONGEST_STANDFIRST &&
    ((labeller()(next) & Is.standfirst) !== 0 || isDescription(next, declared));
  return isStandfirst ? [headline, next] : [headline];
}

function isOutside(content: Content, roots: Set<Element>, headline: Element): boolean {
  let [isLeftOut, isInRoot] = [false, false];
  for (let at: Element | undefined = headline; at; at = parentElement(at)) {
    if (isHidden(at)) return false;
    isInRoot ||= roots.has(at);
    isLeftOut ||= content.omits(at);
  }
  return isLeftOut || !isInRoot;
}
