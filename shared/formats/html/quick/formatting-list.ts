// The standard's list of active formatting elements: those such as <b> and <a> that have had no end tag yet.
import type { Element } from 'domhandler';
import type { Tag } from './tags.js';
import { unsure } from './unsure.js';

export interface Entry {
  tag: Tag;
  element: Element;
  isOpen: boolean;
  /** Its attributes as one text, once they have been compared. */
  likeness: string | undefined;
}

/** Each search goes over the list, so a page that makes it longer than this is left to the full parser. */
const MAX_ENTRIES = 100;
/** The standard forgets the first of four elements that are alike. */
const MAX_ALIKE = 3;

function likenessOf(entry: Entry): string {
  entry.likeness ??= JSON.stringify(Object.entries(entry.element.attribs).sort(([a], [b]) => (a < b ? -1 : 1)));
  return entry.likeness;
}

export class FormattingList {
  /** Those since the last marker. Nothing looks further back. */
  entries: Entry[] = [];
  readonly #beforeMarkers: Entry[][] = [];

  addMarker(): void {
    this.#beforeMarkers.push(this.entries);
    this.entries = [];
  }

  clearToMarker(): void {
    this.entries = this.#beforeMarkers.pop() as Entry[];
  }

  add(tag: Tag, element: Element): void {
    const { entries } = this;
    const entry: Entry = { tag, element, isOpen: true, likeness: undefined };
    if (entries.length >= MAX_ENTRIES) unsure();
    if (entries.length >= MAX_ALIKE) {
      const alike = entries.filter((other) => other.tag === tag && likenessOf(other) === likenessOf(entry));
      if (alike.length >= MAX_ALIKE) this.remove(alike[0] as Entry);
    }
    entries.push(entry);
  }

  lastOf(tag: Tag): Entry | undefined {
    return this.entries.length === 0 ? undefined : this.entries.findLast((entry) => entry.tag === tag);
  }

  entryOf(element: Element): Entry | undefined {
    return this.entries.length === 0 ? undefined : this.entries.findLast((entry) => entry.element === element);
  }

  remove(entry: Entry): void {
    const at = this.entries.lastIndexOf(entry);
    if (at >= 0) this.entries.splice(at, 1);
  }

  /** The usual case, in which an element's end tag comes in its turn. */
  removeIfLast(element: Element): boolean {
    const { entries } = this;
    if (entries.length === 0 || entries[entries.length - 1]?.element !== element) return false;
    entries.pop();
    return true;
  }

  /** Notes that an element was closed by some other tag. */
  close(element: Element): void {
    const entry = this.entryOf(element);
    if (entry) entry.isOpen = false;
  }

  get endsClosed(): boolean {
    const { entries } = this;
    return entries.length > 0 && !(entries[entries.length - 1] as Entry).isOpen;
  }

  closedAtEnd(): Entry[] {
    return this.entries.slice(this.entries.findLastIndex(({ isOpen }) => isOpen) + 1);
  }
}
