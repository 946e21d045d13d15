// What a page shows and offers, in the few terms that tell a page from a wall. It takes one pass over the tree.
import { type Element, isTag, isText } from 'domhandler';
import { parseTree } from './parse-tree.js';
import { commonAttributes, roleOf } from './quick/nodes.js';
import { firstChild, isHidden, type Tree, textOf, titleOf, UNSHOWN } from './tree.js';

export interface Outline {
  title: string;
  /** The first `<h1>` of the page's own part, which is its `<main>`, or else its body without menus and banners. */
  heading: string;
  /** The rest of that part's text, without sign-in forms. */
  text: string;
  /** How many characters of that text are outside links. */
  proseLength: number;
  /** The links of that part that have a query, as written. */
  queryLinks: string[];
  /** Whether that part asks for a password or a user name. */
  hasSignInForm: boolean;
  /** Present if the page has scripts and little text of its own. */
  sparse: SparseBody | undefined;
}

/** All that the body holds, hidden parts and menus included. */
export interface SparseBody {
  text: string;
  /** The text in `<noscript>`. */
  fallback: string;
  /** Whether it has a link, an image, a frame or a form's field. */
  hasObjects: boolean;
}

const LEFT_OUT = new Set([...UNSHOWN, 'nav', 'aside', 'footer', 'dialog', 'select', 'svg', 'head']);
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
const OBJECTS = /^(a|area|img|video|audio|i?frame|object|embed|input|textarea|select)$/;
const RUNS_AS_SCRIPT = /^\s*$|script|module/i;
/** A form with more text than this wraps the page, as in ASP.NET, and its text is the page's own. */
const LONGEST_SIGN_IN_FORM = 400;
const LONGEST_SPARSE_TEXT = 400;

const squeezed = (text: string): string => text.replace(/\s{2,}|[^\S ]/g, ' ').trim();

const isMain = (element: Element): boolean => element.name === 'main' || roleOf(element) === 'main';

function asksToSignIn({ name, attribs: { type = '', autocomplete = '' } }: Element): boolean {
  return name === 'input' && (type.toLowerCase() === 'password' || /username|current-password/i.test(autocomplete));
}

function isLeftOut(element: Element, inContent: boolean): boolean {
  const { name } = element;
  if (LEFT_OUT.has(name) || (name === 'header' && !inContent)) return true;
  const role = roleOf(element);
  return (role !== undefined && FURNITURE_ROLES.has(role)) || (name !== 'body' && isHidden(element));
}

function sparseBody({ elements, named }: Tree): SparseBody | undefined {
  if (!named('script').some(({ attribs }) => RUNS_AS_SCRIPT.test(attribs.type ?? ''))) return undefined;
  const [body] = named('body');
  const fallbacks = named('noscript').map((element) => textOf(element));
  const [fallback] = fallbacks.length > 0 ? parseTree(fallbacks.join(' ')).elements : [];
  return {
    text: body ? squeezed(textOf(body, ' ')) : '',
    fallback: fallback ? squeezed(textOf(fallback, ' ')) : '',
    hasObjects: elements.some((element) => OBJECTS.test(element.name) && element.attribs.type !== 'hidden'),
  };
}

export function outlineOf(tree: Tree): Outline {
  const parts: string[] = [];
  const queryLinks: string[] = [];
  let heading: string | undefined;
  let [proseLength, signInFields] = [0, 0];

  function visit(parent: Element, inLink: boolean, inContent: boolean): void {
    for (let child = firstChild(parent); child; child = child.next) {
      if (isText(child)) {
        const text = child.data.trim();
        if (text) parts.push(text);
        if (!inLink) proseLength += text.length;
        continue;
      }
      if (!isTag(child) || isLeftOut(child, inContent)) continue;
      const { name } = child;
      if (name === 'h1' && heading === undefined) {
        heading = squeezed(textOf(child));
        continue;
      }
      const href = name === 'a' ? commonAttributes(child).href : undefined;
      if (href?.includes('?')) queryLinks.push(href);
      if (name === 'input' && asksToSignIn(child)) signInFields++;
      if (name === 'form') visitForm(child, inLink, inContent);
      else visit(child, inLink || name === 'a', inContent || name === 'article');
    }
  }

  function visitForm(form: Element, inLink: boolean, inContent: boolean): void {
    const [partsBefore, proseBefore, fieldsBefore] = [parts.length, proseLength, signInFields];
    visit(form, inLink, inContent);
    if (signInFields > fieldsBefore && proseLength - proseBefore <= LONGEST_SIGN_IN_FORM) {
      parts.length = partsBefore;
      proseLength = proseBefore;
    }
  }

  const main = tree.elements.find((element) => isMain(element) && !isHidden(element));
  if (main) visit(main, false, true);
  if (parts.length === 0 && heading === undefined && signInFields === 0 && tree.elements[0])
    visit(tree.elements[0], false, false);
  const title = titleOf(tree);
  const text = parts.join(' ');
  return {
    title: title ? squeezed(textOf(title)) : '',
    heading: heading ?? '',
    text,
    proseLength,
    queryLinks,
    hasSignInForm: signInFields > 0,
    sparse: text.length <= LONGEST_SPARSE_TEXT ? sparseBody(tree) : undefined,
  };
}
