import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import TurndownService from 'turndown';
import type { ResolveUrl } from './resolve-url.js';
import { isInside, type Tree, textOf, UNSHOWN } from './tree.js';

/** The little of the DOM that the rules below use. */
interface DomNode {
  nodeName: string;
  parentNode: DomNode;
  previousSibling: DomNode | null;
  childNodes: { length: number };
  textContent: string;
  getAttribute(name: string): string | null;
}

const NOT_PROSE = new Set([...UNSHOWN, 'head', 'svg', 'canvas', 'object', 'select', 'input', 'textarea', 'dialog']);
const KEPT_TAGS = /^(h[1-6]|p|blockquote|[uo]l|li|em|i|strong|b|code|del|s|br|hr)$/;
const BLOCKS =
  /^(address|article|aside|body|caption|center|d[dlt]|details|div|fieldset|fig(ure|caption)|footer|form|header|main|nav|section|summary|t(able|[rdh]))$/;
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'complementary', 'search', 'dialog']);
/** The converter recurses, and nothing readable is nested deeper. */
const MAX_DEPTH = 100;
const MAX_COLUMNS = 100;

interface Cleaning {
  resolve: ResolveUrl;
  drops(element: Element): boolean;
}

/** An element's content as Markdown, with absolute links. */
export function markdownOf(element: Element, resolve: ResolveUrl): string {
  return converter.turndown(cleanElement(element, { resolve, drops: () => false }, 0));
}

/** The page's `<main>`, or else its body, without menus, banners and footers. */
export function pageMarkdown({ elements }: Tree, resolve: ResolveUrl): string {
  const mains = elements.filter((element) => isMain(element) && !isHidden(element) && !isInside(element, isMain));
  const cleaning = { resolve, drops: isFurniture };
  const convert = (roots: Element[]): string =>
    converter.turndown(roots.map((root) => `<div>${cleanChildren(root, cleaning, 0)}</div>`).join(''));
  return convert(mains) || convert(elements.slice(0, 1));
}

const isMain = ({ name, attribs }: Element): boolean => name === 'main' || attribs.role === 'main';

function isFurniture(element: Element): boolean {
  const { name, attribs } = element;
  if (name === 'nav' || FURNITURE_ROLES.has(attribs.role ?? '')) return true;
  // An article's own header holds its title, and its asides are notes.
  const isContent = (parent: Element): boolean =>
    isMain(parent) || parent.name === 'article' || parent.name === 'section';
  return (name === 'header' || name === 'footer' || name === 'aside') && !isInside(element, isContent);
}

function isHidden({ attribs }: Element): boolean {
  return (
    attribs.hidden !== undefined || attribs['aria-hidden'] === 'true' || /display\s*:\s*none/i.test(attribs.style ?? '')
  );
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
  if (name === 'table' && isGrid(element)) return cleanTable(element, cleaning, depth + 1);
  if (name === 'ol' && /^\d{1,9}$/.test(attribs.start ?? '')) return wrap(name, ` start="${attribs.start}"`);
  if (KEPT_TAGS.test(name)) return wrap(name);
  return BLOCKS.test(name) ? wrap('div') : cleanChildren(element, cleaning, depth);
}

function languageOf(pre: Element): string {
  const classes = [pre, ...pre.children.filter(isTag)].map(({ attribs }) => attribs.class).join(' ');
  return /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? '';
}

const childrenNamed = (parent: Element, name: RegExp): Element[] =>
  parent.children.filter(isTag).filter((child) => name.test(child.name) && !isHidden(child));

const rowsOf = (table: Element): Element[][] =>
  childrenNamed(table, /^t(head|body|foot)$/)
    .flatMap((section) => childrenNamed(section, /^tr$/))
    .map((row) => childrenNamed(row, /^t[dh]$/));

/** A table that lays a page out holds things that a Markdown cell cannot, so it is read as blocks. */
function isGrid(table: Element): boolean {
  const holdsLayout = (parent: Element): boolean =>
    parent.children.some((child) => isTag(child) && (/^(table|pre|h[1-6])$/.test(child.name) || holdsLayout(child)));
  return !holdsLayout(table) && rowsOf(table).some((cells) => cells.length > 1);
}

function cleanTable(table: Element, cleaning: Cleaning, depth: number): string {
  const spanOf = (value: string | undefined): number =>
    Math.min(Math.max(Number.parseInt(value ?? '', 10) || 1, 1), MAX_COLUMNS);
  /** For each column, the row before which a cell from above still covers it. */
  const coveredUntil: number[] = [];
  const rows = rowsOf(table).map((cells, at) => {
    const row: string[] = [];
    for (const cell of cells) {
      while ((coveredUntil[row.length] ?? 0) > at) row.push('');
      for (let part = 0; part === 0 || (part < spanOf(cell.attribs.colspan) && row.length < MAX_COLUMNS); part++) {
        coveredUntil[row.length] = at + spanOf(cell.attribs.rowspan);
        row.push(part === 0 ? cleanChildren(cell, cleaning, depth) : '');
      }
    }
    return row;
  });
  // The first row sets the width, and a reader drops any cell beyond it.
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  rows[0] = Array.from({ length: width }, (_cell, column) => rows[0]?.[column] ?? '');
  const caption = childrenNamed(table, /^caption$/).map((element) => cleanElement(element, cleaning, depth));
  return `${caption.join('')}<table>${rows.map((row) => `<tr><td>${row.join('<td>')}`).join('')}</table>`;
}

const converter = new TurndownService({
  headingStyle: 'atx',
  codeBlockStyle: 'fenced',
  bulletListMarker: '-',
  hr: '---',
  emDelimiter: '*',
});
const escapeMarkdown = converter.escape.bind(converter);
// Markdown passes HTML through, so text that looks like a tag or an entity has to be marked as text.
converter.escape = (text) => escapeMarkdown(text).replace(/<(?=[a-z/!?]|$)|&(?=#?\w+;)/gi, '\\$&');

function rule(tags: string[], replacement: (content: string, node: DomNode) => string): void {
  converter.addRule(tags.join(), { filter: tags as never, replacement: replacement as never });
}

const oneLine = (content: string): string => content.trim().split(/\s+/).join(' ');
const itemNumbers = new WeakMap<DomNode, number>();

rule(['del', 's'], (content) => `~~${content}~~`);
rule(['a'], (content, node) => {
  const href = node
    .getAttribute('href')
    ?.replace(/[()\\]/g, '\\$&')
    .replaceAll(' ', '%20');
  return content.trim() && `[${oneLine(content)}](${href})`;
});
rule(['li'], (content, { parentNode: list }) => {
  const number = itemNumbers.get(list) ?? Number(list.getAttribute('start') ?? 1);
  itemNumbers.set(list, number + 1);
  const marker = list.nodeName === 'OL' ? `${number}. ` : '- ';
  return `${marker}${content.trim().replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)}\n`;
});
rule(['td'], (content) => ` ${oneLine(content).replaceAll('|', '\\|')} |`);
rule(
  ['tr'],
  (content, row) => `|${content}\n${row.previousSibling ? '' : `|${' --- |'.repeat(row.childNodes.length)}\n`}`,
);
