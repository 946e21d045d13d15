// The standard's stack of open elements. Every formatting element on it is active, and no other is, because whatever
// would close one out of turn is left to the full parser. So nothing here ever has to be reopened or moved.
import { Document, type Element } from 'domhandler';
import { MAX_ELEMENTS, MAX_NESTING } from '../limits.js';
import { append, lazyElement } from './nodes.js';
import { type Role, type Tag, tagNamed } from './tags.js';
import { unsure } from './unsure.js';

export class OpenElements {
  /** Every element so far, in document order. */
  readonly all: Element[] = [];
  readonly tags: Tag[] = [];
  readonly nodes: Element[] = [];
  /** How many of the open elements are templates. What those hold is no part of the document. */
  templates = 0;
  readonly #document = new Document([]);
  #made = 0;

  get tag(): Tag {
    return this.tags[this.tags.length - 1] as Tag;
  }

  get node(): Element {
    return this.nodes[this.nodes.length - 1] as Element;
  }

  /** Adds an element that is closed at once. */
  add(element: Element, parent: Element | undefined = this.nodes.at(-1)): void {
    // Near a limit, the full parser says whether the page is over it.
    if (++this.#made >= MAX_ELEMENTS || this.nodes.length >= MAX_NESTING - 1) unsure();
    if (this.templates === 0) this.all.push(element);
    append(parent ?? this.#document, element);
  }

  push(tag: Tag, element: Element): void {
    this.add(element);
    this.tags.push(tag);
    this.nodes.push(tag.role === 'template' ? this.#contentOf(element) : element);
  }

  /** Stands in for its template on the stack. */
  #contentOf(template: Element): Element {
    const content = new Document([]);
    append(template, content);
    this.templates++;
    return content as unknown as Element;
  }

  imply(name: string): void {
    this.push(tagNamed(name), lazyElement(name));
  }

  pop(): void {
    if (this.tags.pop()?.role === 'template') this.templates--;
    this.nodes.pop();
  }

  /** Closes the element at `depth`, if that is not -1, and all within it. */
  close(depth: number): void {
    if (depth < 0) return;
    let unclosed = false;
    while (this.tags.length > depth) {
      const { role } = this.tag;
      if (role === 'object' && this.tags.length > depth + 1) unsure();
      // Formatting ends with its cell. Anywhere else it would be opened again.
      if (role === 'formatting') unclosed = true;
      else if (role === 'cell' || role === 'caption' || role === 'object' || role === 'template') unclosed = false;
      this.pop();
    }
    if (unclosed) unsure();
  }

  /** The depth of the nearest of that name, or -1 if a wall or one of the two further names comes first. */
  inScope(name: string, wall?: string, otherWall?: string): number {
    for (let depth = this.tags.length - 1; depth > 0; depth--) {
      const tag = this.tags[depth] as Tag;
      if (tag.name === name) return depth;
      if (tag.walls || tag.name === wall || tag.name === otherWall) break;
    }
    return -1;
  }

  /** The depth of the nearest in that role, or -1 if one that `stops` the search comes first. */
  nearest(role: Role, stops?: (tag: Tag) => boolean): number {
    for (let depth = this.tags.length - 1; depth > 0; depth--) {
      const tag = this.tags[depth] as Tag;
      if (tag.role === role) return depth;
      if (stops?.(tag)) break;
    }
    return -1;
  }

  count(tag: Tag): number {
    let count = 0;
    for (const open of this.tags) if (open === tag) count++;
    return count;
  }

  closeParagraph(): void {
    this.close(this.inScope('p', 'button'));
  }
}
