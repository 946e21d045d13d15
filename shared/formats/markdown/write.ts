// Writes content as Markdown in one pass over its tree. This file says what each element becomes.
import { type ChildNode, type Element, isTag, isText } from 'domhandler';
import { type Counter, counter, MAX_ELEMENTS, MAX_MARKDOWN_CHARS } from '../html/limits.js';
import { commonAttributes, roleOf, styleOf } from '../html/quick/nodes.js';
import type { ResolveUrl } from '../html/resolve-url.js';
import { ANNOTATIONS, separatorOf } from '../html/shown-text.js';
import { UNSHOWN } from '../html/tree.js';
import { Blocks } from './blocks.js';
import { codeOf, isCodeBlock } from './code.js';
import { languageOf } from './code-language.js';
import { type Content, hasClass, parentElement, type Visit, walk } from './content.js';
import { codeSpan, escapeLineStart, escapeText, escapeUrl, fenceFor } from './escape.js';
import { imageSources } from './images.js';
import { DELETED, EMPHASIS, Inline, type Mark, STRONG } from './inline.js';
import { type ItemNumber, LISTS, numberItems } from './lists.js';
import { type Formula, formulaOf } from './math.js';
import { childrenNamed, gridOf, iconLabel, tableMarkdown } from './tables.js';
import { isTabStrip, pairTabs } from './tabs.js';

/** Elements that Markdown cannot show, and that are left out. */
export const NOT_PROSE = new Set('svg canvas object video audio select datalist input textarea'.split(' '));

const MARKS = new Map<string, Mark>([
  ['b', STRONG],
  ['strong', STRONG],
  ['i', EMPHASIS],
  ['em', EMPHASIS],
  ['s', DELETED],
  ['del', DELETED],
  ['strike', DELETED],
]);
const CODE = new Set(['code', 'kbd', 'samp', 'tt']);
const LINK_PROTOCOLS = new Set(['http:', 'https:', 'ftp:', 'mailto:', 'tel:']);

export function writeMarkdown(content: Content, resolve: ResolveUrl): string {
  return new Writer(content, resolve).write();
}

class Writer {
  readonly #content: Content;
  readonly #resolve: ResolveUrl;
  readonly #countChars: Counter = counter(MAX_MARKDOWN_CHARS, 'characters of Markdown');
  /** Cells are limited apart from elements, since one cell that spans columns becomes up to a hundred. */
  readonly #countCells: Counter = counter(MAX_ELEMENTS, 'table cells for Markdown');
  readonly #inline = new Inline(this.#countChars);
  readonly #blocks = new Blocks(this.#countChars);
  readonly #itemNumbers = new Map<Element, ItemNumber>();
  readonly #tabOfPanel = new Map<Element, Element>();
  readonly #movedTabs = new Set<Element>();
  /** In a heading, cell or term, blocks are separated only by spaces. */
  #isOneLine = false;
  /** In a term, which is bold as a whole, other emphasis is not marked. */
  #isTerm = false;
  /** A list item's label, such as `b.`, which waits here until the item has its first text. */
  #label = '';

  constructor(content: Content, resolve: ResolveUrl) {
    this.#content = content;
    this.#resolve = resolve;
  }

  write(): string {
    for (const root of this.#content.roots) {
      // A field may ask for an element that would not be shown.
      const leave = NOT_PROSE.has(root.name) || UNSHOWN.has(root.name) || this.#visit(root);
      if (leave) walk(this.#content, root, this.#visit);
      if (typeof leave === 'function') leave();
      this.#endParagraph();
    }
    return this.#blocks.toString();
  }

  readonly #visit = (node: ChildNode): Visit => {
    if (isText(node)) this.#inline.text(node.data);
    if (!isTag(node) || (this.#movedTabs.size > 0 && this.#movedTabs.has(node))) return false;
    const formula = formulaOf(node, this.#content.step);
    if (formula) return this.#formula(formula);
    if (UNSHOWN.has(node.name) || ANNOTATIONS.has(node.name) || node.name === 'head') return false;
    if (!this.#isOneLine) this.#nameTabs(node);
    if (isCodeBlock(this.#content, node)) return this.#code(node);
    return this.#element(node);
  };

  #element(element: Element): Visit {
    const { name } = element;
    if (NOT_PROSE.has(name)) {
      if (name === 'input' && this.#inline.isEmpty && this.#blocks.isAtStart) this.#taskBox(element);
      this.#inline.space();
      return false;
    }
    if (LISTS.has(name)) return this.#list(element);
    switch (name) {
      case 'h1':
      case 'h2':
      case 'h3':
      case 'h4':
      case 'h5':
      case 'h6':
        return this.#heading(element, Number(name[1]));
      case 'li':
        return this.#item(element);
      case 'blockquote':
        return this.#container(() => this.#blocks.quote());
      case 'dt':
        return this.#term(element);
      case 'table':
        return this.#table(element);
      case 'img':
        return this.#image(element);
      case 'br':
        if (this.#isOneLine) this.#inline.space();
        else if (this.#inline.lineBreak()) this.#endParagraph();
        return false;
      case 'hr':
        this.#endParagraph();
        // After a bullet, the dashes would read as one rule with it.
        if (!this.#isOneLine && !this.#blocks.isAtStart) this.#blocks.write('---');
        return false;
    }
    const role = roleOf(element);
    if (role === 'heading')
      return this.#heading(element, Number(/^[1-6]$/.exec(element.attribs['aria-level'] ?? '') ?? 2));
    const separator = role === 'tab' ? '\n' : name === 'label' ? ' ' : separatorOf(element);
    if (separator === '') return this.#phrase(element) ?? true;
    // The cells that come here are those of a table that lays the page out.
    const isBlock = separator === '\n' || name === 'td' || name === 'th';
    const part = (): void => (isBlock ? this.#endParagraph() : this.#inline.space());
    part();
    const leave = this.#phrase(element);
    return () => {
      leave?.();
      part();
    };
  }

  /** A box that cannot be ticked by the reader is that of a task list. */
  #taskBox({ attribs }: Element): void {
    if (attribs.type === 'checkbox' && 'disabled' in attribs) this.#inline.markup('checked' in attribs ? '[x]' : '[ ]');
  }

  /** Starts what an inline element does to its text, and returns what ends it. */
  #phrase(element: Element): (() => void) | undefined {
    const { name } = element;
    const inline = this.#inline;
    const href = name === 'a' ? this.#linkTo(commonAttributes(element).href) : undefined;
    if (href) return inline.mark({ open: '[', close: `](${href})` });
    const script = scriptOf(element);
    if (script) return inline.mark({ open: `<${script}>`, close: `</${script}>` });
    if (CODE.has(name)) {
      inline.codeDepth++;
      return () => inline.codeDepth--;
    }
    if (name === 'q') {
      inline.text('“');
      return () => inline.text('”');
    }
    const mark = styleOf(element)?.includes('line-through') ? DELETED : MARKS.get(name);
    const isPlain = mark !== DELETED && (inline.codeDepth > 0 || this.#isTerm);
    return mark && !isPlain ? inline.mark(mark) : undefined;
  }

  #linkTo(reference: string | undefined): string | undefined {
    const url = reference ? this.#resolve(reference) : undefined;
    return url && LINK_PROTOCOLS.has(url.protocol) ? escapeUrl(url.href) : undefined;
  }

  #image(image: Element): false {
    for (const source of imageSources(image)) {
      const url = this.#linkTo(source);
      if (!url) continue;
      this.#inline.markup(`![${escapeText(oneLine(image.attribs.alt ?? ''))}](${url})`);
      return false;
    }
    this.#inline.space();
    return false;
  }

  /** GitHub's and GitLab's spelling, in which a parser that knows no formulas sees code and so leaves the TeX alone. */
  #formula({ tex, isDisplay }: Formula): false {
    if (tex === '') this.#inline.space();
    else if (isDisplay && !this.#isOneLine) this.#fence(tex.replace(/\r\n?/g, '\n'), 'math');
    else {
      // The two pairs of characters below are not safe in a code span, so they are respelt in ways that TeX reads the
      // same.
      this.#inline.markup(
        `$${codeSpan(
          oneLine(tex)
            .replaceAll(']:', '] :')
            .replace(/\\[\\|]/g, spellBar),
        )}$`,
      );
    }
    return false;
  }

  #code(block: Element): false {
    const code = codeOf(this.#content, block);
    if (!this.#isOneLine) this.#fence(code, languageOf(this.#content, block));
    else {
      for (const line of code.split('\n')) {
        this.#inline.space();
        this.#inline.codeDepth++;
        this.#inline.text(line.trim());
        this.#inline.codeDepth--;
      }
      this.#inline.space();
    }
    return false;
  }

  #fence(code: string, language: string): void {
    this.#countChars(code.length);
    this.#endParagraph();
    const fence = fenceFor(code, 3);
    if (code) this.#writeBlock(`${fence}${language}\n${code}\n${fence}`);
  }

  #heading(element: Element, level: number): Visit {
    if (this.#isOneLine) return this.#container();
    const text = this.#lineOf(element);
    // A `#` at the end would be taken for the heading's closing mark.
    if (text)
      this.#writeBlock(`${'#'.repeat(level)} ${text.endsWith('#') ? text.replace(/(^| )(#+)$/, '$1\\$2') : text}`);
    return false;
  }

  /** A definition's term or a tab's name, as a bold paragraph. */
  #term(element: Element): Visit {
    if (this.#isOneLine) return this.#container();
    const isHeading = element.children.some((child) => isTag(child) && /^h[1-6]$/.test(child.name));
    if (isHeading) return this.#container();
    this.#endParagraph();
    const unmark = this.#inline.mark(STRONG);
    this.#isTerm = true;
    const text = this.#lineOf(element);
    this.#isTerm = false;
    unmark();
    this.#writeParagraph(text);
    return false;
  }

  #nameTabs(element: Element): void {
    const tab = this.#tabOfPanel.get(element);
    if (tab && !this.#content.omits(tab)) this.#term(tab);
    if (!isTabStrip(element)) return;
    for (const [panel, tab] of pairTabs(element, this.#content.step)) {
      this.#tabOfPanel.set(panel, tab);
      this.#movedTabs.add(tab);
    }
  }

  #table(table: Element): Visit {
    const grid = this.#isOneLine ? undefined : gridOf(this.#content, table);
    if (!grid) return this.#container();
    this.#endParagraph();
    for (const caption of childrenNamed(this.#content, table, /^caption$/)) this.#writeParagraph(this.#lineOf(caption));
    const cellText = (cell: Element): string =>
      this.#lineOf(cell) || escapeText(oneLine(iconLabel(this.#content, cell)));
    const text = tableMarkdown(grid, cellText, this.#countCells);
    if (text) this.#writeBlock(text);
    return false;
  }

  #list(list: Element): Visit {
    if (list.name === 'ol') numberItems(this.#content, list, this.#itemNumbers);
    // A list that stands directly in another is shown under the item before it.
    const isBetweenItems = LISTS.has(parentElement(list)?.name ?? '');
    return this.#container(isBetweenItems ? () => this.#blocks.resumeItem() : undefined);
  }

  #item(item: Element): Visit {
    const number = this.#itemNumbers.get(item);
    const leave = this.#container(() => this.#blocks.item(typeof number === 'number' ? number : undefined));
    if (number === undefined) return leave;
    if (this.#isOneLine) this.#inline.text(typeof number === 'number' ? `${number}. ` : `${number} `);
    else if (typeof number === 'string') this.#label = number;
    return () => {
      leave();
      if (!this.#isOneLine) this.#label = '';
    };
  }

  /** Separates an element from the text around it, within the quote or item that `open` starts. */
  #container(open?: () => () => void): () => void {
    this.#endParagraph();
    if (open && !this.#isOneLine) this.#writeLabel();
    const close = this.#isOneLine ? undefined : open?.();
    return () => {
      this.#endParagraph();
      close?.();
    };
  }

  /** The content of an element as one line. It is never called within itself, so the stack stays shallow. */
  #lineOf(element: Element): string {
    this.#endParagraph();
    this.#isOneLine = true;
    walk(this.#content, element, this.#visit);
    this.#isOneLine = false;
    return this.#inline.take();
  }

  #endParagraph(): void {
    if (this.#isOneLine) this.#inline.space();
    else this.#writeParagraph(this.#inline.take());
  }

  #writeParagraph(text: string): void {
    if (text === '') return;
    const lines = this.#label ? `${this.#label} ${text}` : text;
    this.#label = '';
    const escaped = lines.includes('\n') ? lines.split('\n').map(escapeLineStart).join('  \n') : escapeLineStart(lines);
    this.#blocks.write(escaped, 'paragraph');
  }

  #writeBlock(text: string): void {
    this.#writeLabel();
    this.#blocks.write(text);
  }

  #writeLabel(): void {
    if (this.#label) this.#blocks.write(escapeLineStart(this.#label), 'paragraph');
    this.#label = '';
  }
}

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();
const spellBar = (pair: string): string => (pair === '\\|' ? '\\Vert ' : `${pair} `);

/** Whether text is raised or lowered. Word processors and shops do that with a style or a class. */
function scriptOf(element: Element): string | undefined {
  const { name } = element;
  if (name === 'sup' || name === 'sub') return name;
  const style = styleOf(element);
  const aligned = style && /vertical-align\s*:\s*(sup|sub)/i.exec(style)?.[1]?.toLowerCase();
  if (aligned) return aligned;
  if (!hasClass(element, /(?:^|\s)(?:sup|superscript|subscript)(?:\s|$)/)) return undefined;
  return hasClass(element, /subscript/) ? 'sub' : 'sup';
}
