// A doubt is a reason why a run cannot show that it read its source. It is stored as a kind and its facts. Code
// switches on the kind, and the sentences are made only for people. docs/runbook.md has an entry for each kind.
import { FEED_DOUBTS } from './feeds.js';
import { LIST_DOUBTS } from './lists.js';
import { SITE_DOUBTS } from './sites.js';
import { WALK_DOUBTS } from './walks.js';
import type { Catalogue, Reader, Wording } from './wording.js';

const CATALOGUE = {
  ...SITE_DOUBTS,
  ...LIST_DOUBTS,
  ...FEED_DOUBTS,
  ...WALK_DOUBTS,
  /** Release 0.1.0 stored a doubt as a sentence, with no kind. */
  unclassified: ({ text }: { text: string }, { source, weir }: Reader) => ({
    message: text,
    remedy: `Mend the cause, and then ${weir('run', source)}.`,
  }),
} satisfies Catalogue;

/**
 * The name of a reason why a run cannot show that it read its source.
 *
 * @example
 * ```ts
 * import { type DoubtKind, openWeir } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const summary = await weir.run('pages');
 * const kinds: DoubtKind[] = summary.doubts.map((doubt) => doubt.kind);
 * ```
 */
export type DoubtKind = keyof typeof CATALOGUE;

export const DOUBT_KINDS = Object.keys(CATALOGUE) as DoubtKind[];

export type Doubt = {
  [Kind in DoubtKind]: {
    kind: Kind;
    facts: Parameters<(typeof CATALOGUE)[Kind]>[0];
    /** The key of the parent's record whose list it is about. */
    parent?: string | undefined;
    /** The `forEach` values of the list that it is about, as in `region=eu`. */
    each?: string | undefined;
  };
}[DoubtKind];

/** One example of a kind of doubt, and how many tasks raised that kind. */
export type CountedDoubt = Doubt & { times: number };

/** A reader who types plain commands, with no flags. */
export function plainReader(source: string): Reader {
  return { source, weir: (...words) => `\`weir ${words.join(' ')}\`` };
}

export function describeDoubt({ kind, facts, parent, each }: Doubt, reader: Reader): Wording {
  const { message, remedy } = CATALOGUE[kind](facts as never, reader);
  const list = [each ?? [], parent === undefined ? [] : `the parent's record "${parent}"`].flat().join(' and ');
  return { message: list === '' ? message : `For ${list}: ${message}`, remedy };
}

/** The message and the remedy as one text. */
export function doubtText(doubt: Doubt, reader: Reader): string {
  const { message, remedy } = describeDoubt(doubt, reader);
  return `${message} ${remedy}`;
}

/** A doubt as any release stored it. */
export function readDoubt<Stored extends Doubt>(stored: Stored | string): Stored | Doubt {
  return typeof stored === 'string' ? { kind: 'unclassified', facts: { text: stored } } : stored;
}

/** Keeps the head row and a run's event small, whatever a server sent. */
const MAX_FACT_CHARS = 500;

/** Facts quote what a server sent, so they pass through `mask` before they are cut and stored. */
export function maskDoubt({ kind, ...quoted }: Doubt, mask: (text: string) => string): Doubt {
  const maskText = (_name: string, value: unknown): unknown =>
    typeof value === 'string' ? mask(value).slice(0, MAX_FACT_CHARS) : value;
  return { kind, ...JSON.parse(JSON.stringify(quoted, maskText)) };
}

/** Adds a doubt to a list that has one entry for each kind. */
export function countDoubt(counted: CountedDoubt[], doubt: Doubt): void {
  const same = counted.find(({ kind }) => kind === doubt.kind);
  if (same) same.times++;
  else counted.push({ ...doubt, times: 1 });
}
