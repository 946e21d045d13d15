import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { type Counter, counter, MAX_ELEMENTS } from './limits.js';
import { convertHtml } from './markdown-converter.js';
import { cleanTable, isGrid } from './markdown-table.js';
import type { ResolveUrl } from './resolve-url.js';
import { descendants, isHidden, isInside, type Tree, textOf, UNSHOWN } from './tree.js';

const NOT_PROSE = new Set([...UNSHOWN, 'head', 'svg', 'canvas', 'object', 'select', 'input', 'textarea', 'dialog']);
const KEPT_TAGS = /^(h[1-6]|p|blockquote|[uo]l|li|em|i|strong|b|code|del|s|br|hr)$/;
const BLOCKS =
  /^(address|article|aside|body|caption|center|d[dlt]|details|div|fieldset|fig(ure|caption)|footer|form|header|main|nav|section|summary|t(able|[rdh]))$/;
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
const FURNITURE_NAMES =
  /(^|\s)(nav(bar|igation|header|footer)?|breadcrumbs?|skip-link|cookie-(banner|consent|notice))(\s|$)/i;
/** The converter recurses, and nothing readable is nested deeper. */
const MAX_DEPTH = 100;

interface Cleaning {
  resolve: ResolveUrl;
  drops(element: Element): boolean;
  /** One cell that spans columns becomes up to a hundred. */
  countCells: Counter;
}

const cleaningOf = (resolve: ResolveUrl, drops: Cleaning['drops']): Cleaning => ({
  resolve,
  drops,
  countCells: counter(MAX_ELEMENTS, 'table cells for Markdown'),
});

/** An element's content as Markdown, with absolute links. */
export function markdownOf(element: Element, resolve: ResolveUrl): string {
  return convertHtml(
    cleanElement(
      element,
      cleaningOf(resolve, () => false),
      0,
    ),
  );
}

/** The page's `<main>`, or else its body, without menus, banners and footers. */
export function pageMarkdown({ elements }: Tree, resolve: ResolveUrl): string {
  const mains = elements.filter((element) => isMain(element) && !isHidden(element) && !isInside(element, isMain));
  const cleaning = cleaningOf(resolve, isFurniture);
  const convert = (roots: Element[]): string =>
    convertHtml(roots.map((root) => `<div>${cleanChildren(root, cleaning, 0)}</div>`).join(''));
  return convert(mains) || convert(elements.slice(0, 1));
}

const isMain = ({ name, attribs }: Element): boolean => name === 'main' || attribs.role === 'main';

function isFurniture(element: Element): boolean {
  const { name, attribs } = element;
  if (name === 'nav' || FURNITURE_ROLES.has(attribs.role ?? '')) return true;
  // Older pages say it with a class, which a wrapper of the whole page may have too.
  const isNamed = /^(div|ul|ol|a|table)$/.test(name) && FURNITURE_NAMES.test(`${attribs.id} ${attribs.class}`);
  if (isNamed && !descendants(element).some((inner) => /^(h[12]|article)$/.test(inner.name))) return true;
  // An article's own header holds its title, and its asides are notes.
  const isContent = (parent: Element): boolean =>
    isMain(parent) || parent.name === 'article' || parent.name === 'section';
  return (name === 'header' || name === 'footer' || name === 'aside') && !isInside(element, isContent);
}

const escapeHtml = (text: string): string => text.replace(/[&<"]/g, (char) => `&#${char.charCodeAt(0)};`);

// The converter parses its input again, so it is given plain, shallow HTML that holds only what should be kept.
function cleanChildren(parent: ParentNode, cleaning: Cleaning, depth: number): string {
  let html = '';
  for (const child of parent.children) {
    if (isText(child)) html += escapeHtml(child.data);
    else if (isTag(child) && !NOT_PROSE.has(child.name) && !isHidden(child) && !cleaning.drops(child)) {
      html += cleanElement(child, cleaning, depth);
    }
  }
  return html;
}

function cleanElement(element: Element, cleaning: Cleaning, depth: number): string {
  const { name, attribs } = element;
  const wrap = (tag: string, attributes = ''): string =>
    depth < MAX_DEPTH
      ? `<${tag}${attributes}>${cleanChildren(element, cleaning, depth + 1)}</${tag}>`
      : `${cleanChildren(element, cleaning, depth)} `;
  const linkTo = (reference: string | undefined): string | undefined => {
    const url = reference ? cleaning.resolve(reference) : undefined;
    return url && /^(https?|ftp|mailto|tel):$/.test(url.protocol) ? escapeHtml(url.href) : undefined;
  };

  // A button is a control, but for the one that an accordion puts in its heading.
  if (name === 'button' && !isInside(element, (parent) => /^h[1-6]$/.test(parent.name))) return '';
  if (name === 'br' || name === 'hr') return `<${name}>`;
  if (name === 'pre')
    return `<pre><code class="language-${languageOf(element)}">${escapeHtml(textOf(element))}</code></pre>`;
  if (name === 'img') {
    const src = linkTo(attribs.src) ?? linkTo(attribs['data-src']);
    return src ? `<img src="${src}" alt="${escapeHtml(attribs.alt ?? '')}">` : '';
  }
  if (name === 'code') return `<code>${escapeHtml(textOf(element))}</code>`;
  const href = name === 'a' ? linkTo(attribs.href) : undefined;
  // The "#" beside a heading links to the heading itself.
  if (href)
    return attribs.href?.startsWith('#') && /^[#¶§]$/.test(textOf(element).trim()) ? '' : wrap('a', ` href="${href}"`);
  if (name === 'table' && isGrid(element))
    return cleanTable(element, (cell) => cleanChildren(cell, cleaning, depth + 1), cleaning.countCells);
  if (name === 'ol' && /^\d{1,9}$/.test(attribs.start ?? '')) return wrap(name, ` start="${attribs.start}"`);
  if (KEPT_TAGS.test(name)) return wrap(name);
  return BLOCKS.test(name) ? wrap('div') : cleanChildren(element, cleaning, depth);
}

function languageOf(pre: Element): string {
  const classes = [pre, ...pre.children.filter(isTag)].map(({ attribs }) => attribs.class).join(' ');
  return /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? '';
}
