// The standard's stack of open elements, and the place where a new node goes.
import type { Element } from 'domhandler';
import { insertBefore } from '../lean-adapter.js';
import { MAX_ELEMENTS, MAX_NESTING, MAX_STEPS } from '../limits.js';
import { descendants } from '../tree.js';
import { FormattingList } from './formatting-list.js';
import { append, copyOf, lazyDocument, lazyElement } from './nodes.js';
import { type Role, type Tag, tagNamed } from './tags.js';
import { unsure } from './unsure.js';

const ENDS_UNSAID = new Set<Role>(['p', 'item', 'definition', 'option', 'annotation']);

export class OpenElements {
  /** Every element so far, in the order in which they were added. */
  readonly all: Element[] = [];
  readonly tags: Tag[] = [];
  readonly nodes: Element[] = [];
  readonly formatting = new FormattingList();
  /** How many of the open elements are templates. What those hold is no part of the document. */
  templates = 0;
  /** Whether an element was put anywhere but at the document's end. */
  isReordered = false;
  readonly #document = lazyDocument();
  #paragraphs = 0;
  #made = 0;
  #steps = 0;

  get tag(): Tag {
    return this.tags[this.tags.length - 1] as Tag;
  }

  get node(): Element {
    return this.nodes[this.nodes.length - 1] as Element;
  }

  inDocumentOrder(): Element[] {
    return this.isReordered ? descendants(this.#document) : this.all;
  }

  /** Near a limit, the full parser says whether the page is over it. */
  spend(steps: number, elements = 0): void {
    this.#steps += steps;
    this.#made += elements;
    if (this.#steps >= MAX_STEPS || this.#made >= MAX_ELEMENTS || this.nodes.length >= MAX_NESTING - 1) unsure();
  }

  /** Adds an element that is closed at once. With no `parent` given, one that is stray in a table goes before the table. */
  add(element: Element, parent?: Element): void {
    this.spend(0, 1);
    if (this.templates === 0) this.all.push(element);
    if (parent) append(parent, element);
    else if (this.nodes.length === 0) append(this.#document, element);
    else if (this.tag.frames) this.putBeforeTable(element);
    else append(this.node, element);
  }

  get table(): Element {
    return this.nodes[this.nearest('table')] as Element;
  }

  putBeforeTable(element: Element): void {
    const { table } = this;
    insertBefore(table.parent as Element, element, table);
    this.isReordered = true;
  }

  push(tag: Tag, element: Element): void {
    this.add(element, tag.tabular || tag.role === 'template' ? this.node : undefined);
    this.tags.push(tag);
    this.nodes.push(tag.role === 'template' ? this.#contentOf(element) : element);
    if (tag.role === 'p') this.#paragraphs++;
    else if (tag.isolates) this.formatting.addMarker();
  }

  /** Opens a copy of each formatting element that was closed without its end tag. */
  reopenFormatting(): void {
    if (!this.formatting.endsClosed) return;
    for (const entry of this.formatting.closedAtEnd()) {
      entry.element = copyOf(entry.element);
      entry.isOpen = true;
      this.push(entry.tag, entry.element);
    }
  }

  /** Stands in for its template on the stack. */
  #contentOf(template: Element): Element {
    const content = lazyDocument();
    append(template, content);
    this.templates++;
    return content as unknown as Element;
  }

  imply(name: string): void {
    this.push(tagNamed(name), lazyElement(name));
  }

  pop(): void {
    const { role, isolates } = this.tags.pop() as Tag;
    const element = this.nodes.pop() as Element;
    if (role === 'p') this.#paragraphs--;
    else if (role === 'formatting') this.formatting.close(element);
    else if (isolates) {
      this.formatting.clearToMarker();
      if (role === 'template') this.templates--;
    }
  }

  /** Closes the element at `depth`, if that is not -1, and all within it. */
  close(depth: number): void {
    if (depth < 0) return;
    let hasIsolated = false;
    while (this.tags.length > depth) {
      const { role, isolates } = this.tag;
      // The standard would leave a marker behind in the list of formatting.
      if ((isolates && hasIsolated) || (role === 'object' && this.tags.length > depth + 1)) unsure();
      hasIsolated ||= isolates;
      this.pop();
    }
  }

  /** Closes the innermost elements that need no end tag. */
  closeImplied(): void {
    while (ENDS_UNSAID.has(this.tag.role)) this.pop();
  }

  /** Closes a form or an inline element, and leaves those within it open. */
  remove(depth: number): void {
    this.tags.splice(depth, 1);
    this.nodes.splice(depth, 1);
  }

  /** The depth of the nearest of that name, or -1 if a wall or one of the two further names comes first. */
  inScope(name: string, wall?: string, otherWall?: string): number {
    for (let depth = this.tags.length - 1; depth > 0; depth--) {
      const tag = this.tags[depth] as Tag;
      this.#steps++;
      if (tag.name === name && tag.role !== 'foreign') return depth;
      if (tag.walls || tag.name === wall || tag.name === otherWall) break;
    }
    return -1;
  }

  /** The depth of the nearest in that role, or -1 if one that `stops` the search comes first. */
  nearest(role: Role, stops?: (tag: Tag) => boolean): number {
    for (let depth = this.tags.length - 1; depth > 0; depth--) {
      const tag = this.tags[depth] as Tag;
      this.#steps++;
      if (tag.role === role) return depth;
      if (stops?.(tag)) break;
    }
    return -1;
  }

  closeParagraph(): void {
    if (this.#paragraphs > 0) this.close(this.inScope('p', 'button'));
  }
}
