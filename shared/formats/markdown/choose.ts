// Chooses which parts of a page are its content. How they are written is the business of `write.ts`.
import { type Element, isTag, isText } from 'domhandler';
import { parseTree } from '../html/parse-tree.js';
import { commonAttributes, roleOf } from '../html/quick/nodes.js';
import { descendants, isHidden, type Tree, textOf, treeOf, UNSHOWN } from '../html/tree.js';
import { type Content, chosen, elementsIn, walk } from './content.js';
import { type Shown, shownContent } from './shown.js';
import { NOT_PROSE } from './write.js';

const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
const FURNITURE_NAMES =
  /(^|\s)(nav(bar|igation|header|footer)?|breadcrumbs?|skip-link|cookie-(banner|consent|notice))(\s|$)/i;
const MAY_BE_NAMED = new Set(['div', 'ul', 'ol', 'a', 'table']);
const NEVER_MAIN = new Set('a span li img svg path script link meta option input'.split(' '));
const POP_UP_NAMES = /modal|dialog|pop-?up|overlay|cookie|consent|menu|drawer/i;
/** A page that shows this many characters of text has content of its own. */
const ENOUGH_TEXT = 1000;
/** Less text than this is a title or a notice, unless it is marked as an article. */
const LEAST_ARTICLE = 200;
/** A notice that asks for scripts is shorter than this. */
const LONGEST_NOTICE = 1000;

/** The content of an element: everything visible in it. */
export const elementContent = (element: Element): Content =>
  shownContent([element], treeOf(descendants(element, [element]), false));

/** The page's `<main>`, or else its body, without menus, banners and footers. */
export function pageContent(tree: Tree): Content {
  const { elements } = tree;
  const shown = shownContent(elements.slice(0, 1), tree);
  const page = chosen(shown, shown.roots, (node) => shown.omits(node) || isFurniture(node, shown));
  const mains = elements.filter(
    (element) =>
      isMain(element) &&
      !isHidden(element) &&
      !shown.isWithin(element, (outer) => (outer !== element && isMain(outer)) || shown.replaced.has(outer)),
  );
  const inMains = measure(page, mains, ENOUGH_TEXT);
  const content = inMains.length > 0 || inMains.hasImage ? chosen(page, mains, page.omits) : page;
  const { length } = content === page ? measure(page, page.roots, ENOUGH_TEXT) : inMains;
  if (length >= ENOUGH_TEXT) return content;
  const articles = revealArticles(page, shown, length);
  return articles.every((article) => shown.isWithin(article, (outer) => content.roots.includes(outer)))
    ? content
    : page;
}

const isMain = (element: Element): boolean =>
  element.name === 'main' || (roleOf(element) === 'main' && !NEVER_MAIN.has(element.name));

function isNamedAsFurniture(element: Element): boolean {
  const { class: classes, id } = commonAttributes(element);
  return (classes !== undefined && FURNITURE_NAMES.test(classes)) || (id !== undefined && FURNITURE_NAMES.test(id));
}

function isFurniture(element: Element, { isWithin, step }: Shown): boolean {
  const { name } = element;
  const role = roleOf(element);
  if (name === 'nav' || (role !== undefined && FURNITURE_ROLES.has(role))) return true;
  // Older pages mark menus and footers with a class. A wrapper of the whole page may have such a class too, and so may
  // Bootstrap's tabs.
  const isNamed = MAY_BE_NAMED.has(name) && isNamedAsFurniture(element) && role !== 'tablist';
  if (isNamed && !elementsIn(element, step).some((inner) => /^(h[12]|article)$/.test(inner.name))) return true;
  if (name !== 'header' && name !== 'footer' && name !== 'aside') return false;
  // An article's own header holds its title, and its asides are notes.
  return !isWithin(element, (outer) => isMain(outer) || outer.name === 'article' || outer.name === 'section');
}

interface Measure {
  /** Counts the characters of text, and stops at the number that the caller needs. */
  length: number;
  text: string;
  hasImage: boolean;
  isArticle: boolean;
}

function measure(content: Content, roots: Element[], enough = Number.POSITIVE_INFINITY): Measure {
  let [text, hasImage, isArticle] = ['', false, false];
  const marksArticle = (element: Element): boolean => isMain(element) || /^(article|h1)$/.test(element.name);
  for (const root of roots) {
    isArticle ||= marksArticle(root);
    walk(content, root, (node) => {
      if (text.length >= enough) return false;
      if (isText(node)) text += node.data.trim();
      if (!isTag(node)) return false;
      hasImage ||= node.name === 'img';
      isArticle ||= marksArticle(node);
      return !UNSHOWN.has(node.name) && !NOT_PROSE.has(node.name) && node.name !== 'head';
    });
  }
  return { length: text.length, text, hasImage, isArticle };
}

/**
 * Some pages hide their article until a script has run, or send it in `<noscript>`. If such a part has far more text
 * than the page shows, this makes it content, and returns it.
 */
function revealArticles(page: Content, shown: Shown, shownLength: number): Element[] {
  const candidates: Element[] = [];
  const isCandidate = (element: Element): boolean =>
    element.name === 'noscript' ||
    (isHidden(element) &&
      shown.omits(element) &&
      !/^(dialog|button|svg)$/.test(element.name) &&
      !isFurniture(element, shown) &&
      !POP_UP_NAMES.test(`${element.attribs.id} ${element.attribs.class} ${element.attribs.role}`));
  const search = chosen(page, page.roots, (node) => page.omits(node) && !isCandidate(node));
  const streamed = new Set(shown.standIns.values());
  walk(search, page.roots[0] as Element, (node) => {
    if (!isTag(node) || node.name === 'head' || streamed.has(node) || shown.replaced.has(node)) return false;
    if (!isCandidate(node)) return true;
    candidates.push(node);
    return false;
  });

  const seen = new Set<string>();
  return candidates.filter((candidate) => {
    const isNoscript = candidate.name === 'noscript';
    // The tree is that of a browser with scripts, to which a `<noscript>` holds text and no elements.
    const source = isNoscript ? textOf(candidate) : '';
    if (isNoscript && source.length <= 2 * shownLength) return false;
    const root = isNoscript ? (parseTree(source).elements[0] as Element) : candidate;
    const { length, text, isArticle } = measure(page, [root]);
    const isNotice = length < LONGEST_NOTICE && /javascript|\bscripts?\b|\bJS\b|browser/i.test(text);
    const isLong = length >= LEAST_ARTICLE && shownLength < LEAST_ARTICLE;
    if (length <= 2 * shownLength || isNotice || !(isArticle || isLong) || seen.has(text)) return false;
    seen.add(text);
    if (isNoscript) shown.standIns.set(candidate, root);
    else shown.revealed.add(candidate);
    return true;
  });
}
