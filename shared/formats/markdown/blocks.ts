// Lays finished blocks out as lines, within the quotes and list items that are open. Each line is written once, with
// its whole prefix, and a quote or an item that gets no block leaves nothing behind.
import type { Counter } from '../html/limits.js';

/** Deeper quotes and items are written at this depth, since each level lengthens every line. */
const MAX_DEPTH = 32;
/** Parsers count on from a list's first number, whatever the others say. A comment makes them start a new list. */
const LIST_BREAK = '<!-- -->';

type Kind = 'paragraph' | 'other';

interface Container {
  kind: 'page' | 'quote' | 'bullet' | 'numbered';
  number: number;
  /** What its first line starts with, after the prefix of the container around it. */
  marker: string;
  /** What its later lines start with. */
  prefix: string;
  /** The last thing written directly in it. */
  last?: Container | Kind;
}

export class Blocks {
  readonly #lines: string[] = [];
  readonly #open: Container[] = [{ kind: 'page', number: 0, marker: '', prefix: '' }];
  /** How many of the open containers have had a line written. The outermost one, the page, always counts. */
  #started = 1;
  readonly #countChars: Counter;

  constructor(countChars: Counter) {
    this.#countChars = countChars;
  }

  /** Whether the innermost quote or item still waits for its first line. */
  get isAtStart(): boolean {
    return this.#started < this.#open.length;
  }

  /** Each method that opens a quote or an item returns the function that closes it. */
  quote(): () => void {
    return this.#enter({ kind: 'quote', number: 0, marker: '> ', prefix: `${this.#innermost.prefix}> ` });
  }

  item(number?: number): () => void {
    const marker = number === undefined ? '- ' : `${number}. `;
    const prefix = this.#innermost.prefix + ' '.repeat(marker.length);
    return this.#enter({ kind: number === undefined ? 'bullet' : 'numbered', number: number ?? 0, marker, prefix });
  }

  /** Goes back into the item that has just ended, if there is one. */
  resumeItem(): () => void {
    const { last } = this.#innermost;
    if (typeof last !== 'object' || last.kind === 'quote') return () => {};
    const leave = this.#enter(last);
    this.#started = this.#open.length;
    return leave;
  }

  write(text: string, kind: Kind = 'other'): void {
    const parent = this.#open[this.#started - 1] as Container;
    const starting = this.#open.slice(this.#started);
    if (parent.last) this.#separate(parent, starting[0]);
    let lead = parent.prefix;
    let outer = parent;
    for (const container of starting) {
      lead += container.marker;
      outer.last = container;
      outer = container;
    }
    outer.last = kind;
    this.#started = this.#open.length;
    const { prefix } = outer;
    if (prefix === '') this.#lines.push(text);
    else {
      const blank = prefix.trimEnd();
      const indented = text.replace(/\n(\n*)/g, (_all, more: string) => {
        this.#countChars(prefix.length * (1 + more.length));
        return `${`\n${blank}`.repeat(more.length)}\n${prefix}`;
      });
      this.#countChars(lead.length);
      this.#lines.push(lead + indented);
    }
  }

  toString(): string {
    return this.#lines.join('\n');
  }

  get #innermost(): Container {
    return this.#open.at(-1) as Container;
  }

  #enter(container: Container): () => void {
    if (this.#open.length > MAX_DEPTH) return () => {};
    this.#open.push(container);
    return () => {
      this.#open.pop();
      this.#started = Math.min(this.#started, this.#open.length);
    };
  }

  /**
   * Writes the empty line between two blocks. A list item gets none after the item before it, or after the text that
   * its list is nested under.
   */
  #separate({ kind, last, prefix }: Container, next: Container | undefined): void {
    if (next && next.kind !== 'quote') {
      if (typeof last === 'object' && last.kind === next.kind) {
        if (next.kind === 'numbered' && next.number !== last.number + 1) this.#lines.push(prefix + LIST_BREAK);
        return;
      }
      const mayInterrupt = next.kind === 'bullet' || next.number === 1;
      if (mayInterrupt && last === 'paragraph' && (kind === 'bullet' || kind === 'numbered')) return;
    }
    this.#lines.push(prefix.trimEnd());
  }
}
