// Finds a page's own content within all that it shows. The page is measured once, and then rules drop its parts.
import type { Element } from 'domhandler';
import type { Tree } from '../../html/tree.js';
import { type Content, chosen } from '../content.js';
import { type Box, measureBoxes } from './boxes.js';
import { dropCredits, dropForms, dropLabelled, dropTeasers, dropTitled, findComments } from './clutter.js';
import { type Declared, declaredBy } from './declared.js';
import { findHeadline, findStandfirst, headOutside, isTitle } from './headline.js';
import { isArticle, isThread } from './kind.js';
import { Is } from './labels.js';
import { findColumn, type Layout, LEAST_ARTICLE } from './layout.js';
import { dropAboveHeadline, narrow } from './narrow.js';

/** Measuring takes some 250 bytes an element. A page with more is kept whole, so that it still fits in memory. */
const MOST_MEASURED_ELEMENTS = 200_000;

export function mainContent(full: Content, tree: Tree): Content {
  if (tree.elements.length > MOST_MEASURED_ELEMENTS) return full;
  const declared = declaredBy(tree);
  const [content, layout] = measure(full, tree.elements[0] as Element, declared);
  dropParts(layout, declared);
  if (layout.top.text === 0) return content;
  const dropped = new Set<Element>();
  for (const box of layout.boxes) if (box.isDropped) dropped.add(box.element);
  const head = layout.headline ? [] : headOutside(content, tree, declared);
  const roots = [...head, ...content.roots.filter((root) => !dropped.has(root))];
  return chosen(content, roots, (node) => dropped.has(node) || content.omits(node));
}

/** Each rule sees the measures of what the earlier ones left. */
function dropParts(layout: Layout, declared: Declared): void {
  const comments = findComments(layout);
  const hasPosts = isThread(layout, declared, comments);
  if (!hasPosts) for (const box of comments) box.drop();
  // In a manual, a signature is a function's.
  const signatures = hasPosts || layout.top.has(Is.profile) ? Is.signature : 0;
  dropLabelled(layout, Is.clutter | Is.controls | Is.unseen | Is.profile | signatures);
  dropForms(layout);
  dropTitled(layout);
  dropAboveHeadline(layout);
  const hasArticle = !hasPosts && isArticle(layout, declared);
  if (hasArticle) {
    dropCredits(layout);
    dropTeasers(layout);
  }
  narrow(layout, hasArticle);
}

/** Measures the content, or the whole page if its `<main>` marks something else, such as a dialog. */
function measure(content: Content, html: Element, declared: Declared): [Content, Layout] {
  const layout = layoutOf(content, html, declared);
  if (layout.headline || content.roots[0] === html || layout.top.prose >= LEAST_ARTICLE) return [content, layout];
  const page = chosen(content, [html], content.omits);
  const whole = layoutOf(page, html, declared);
  const isElsewhere = whole.headline && whole.top.prose > 5 * Math.max(LEAST_ARTICLE, layout.top.text);
  return isElsewhere ? [page, whole] : [content, layout];
}

function layoutOf(content: Content, html: Element, declared: Declared): Layout {
  const boxes = measureBoxes(content, html);
  const headline = findHeadline(boxes, declared);
  return {
    boxes,
    top: boxes[0] as Box,
    headline,
    standfirst: headline && findStandfirst(boxes, headline, declared),
    isTitled: headline !== undefined && isTitle(headline.element, declared),
    column: findColumn(boxes),
  };
}
