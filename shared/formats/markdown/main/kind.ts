// Tells the kinds of page whose content is chosen by rules of their own.
import type { Box } from './boxes.js';
import { type Declared, THREAD_TYPE } from './declared.js';
import { Is } from './labels.js';
import { eachBox, type Layout, LEAST_ARTICLE, sumOf } from './layout.js';

/** A thread says that it is one, or has little but comments. */
export function isThread({ boxes, top }: Layout, declared: Declared, comments: Box[]): boolean {
  const isMarked = ({ text, element }: Box): boolean =>
    text > top.text * 0.2 && THREAD_TYPE.test(element.attribs.itemtype ?? '');
  if (declared.isThread || boxes.some(isMarked)) return true;
  const isAllComments = top.prose - sumOf(comments, 'prose') < LEAST_ARTICLE && sumOf(comments, 'text') > top.text / 2;
  return isAllComments && !declared.isProduct;
}

const LONG_PARAGRAPH = 100;

/**
 * An article is marked as one. So are many shops' and services' pages, but their prose is spread over boxes of many
 * designs, where an article's long paragraphs are all laid out alike.
 */
export function isArticle(layout: Layout, declared: Declared): boolean {
  const { top } = layout;
  if (declared.isProduct || top.prose < Math.max(LEAST_ARTICLE, top.text * 0.4)) return false;
  const proseByDesign = new Map<string, number>();
  let [isMarked, most] = [declared.isArticle, 0];
  eachBox(layout, (box) => {
    isMarked ||= box.is(Is.body) && box.prose > top.prose * 0.3;
    // Manuals use the tag too.
    isMarked ||= box.element.name === 'article' && box.prose > top.prose * 0.6 && top.exhibits === 0;
    if (box.own >= LONG_PARAGRAPH) {
      const design = `${box.depth} ${box.parent?.classes}`;
      const prose = (proseByDesign.get(design) ?? 0) + box.own;
      proseByDesign.set(design, prose);
      most = Math.max(most, prose);
    }
    return box.prose > 0;
  });
  return isMarked && most > top.prose * 0.25;
}
