// One new text at many URLs that differed before is a wall, whatever it says. No single response shows that, so the
// engine holds back each page that was replaced, and asks here once the walk has read the others.
import type { LastReading, Replacement } from './source.js';
import { decodeMark } from './text-mark.js';

export const LEAST_REPEATS = 5;

/**
 * Picks those of one batch's replacements that are plainly edits. Each has a text of its own, and so have enough other
 * pages that changed in the same way, as in a redesign. A wall changes a page in another way than the edits around it.
 */
export function editsAmong(replacements: readonly Replacement[]): Set<Replacement> {
  const countBy = (all: readonly Replacement[], field: 'template' | 'change'): ((one: Replacement) => number) => {
    const counts = new Map<string, number>();
    for (const one of all) counts.set(one[field], (counts.get(one[field]) ?? 0) + 1);
    return (one) => counts.get(one[field]) ?? 0;
  };
  const copiesOf = countBy(replacements, 'template');
  const unique = replacements.filter((one) => copiesOf(one) === 1);
  const changedAlike = countBy(unique, 'change');
  return new Set(unique.filter((one) => changedAlike(one) >= LEAST_REPEATS));
}

/** A probed page has its `usual` text, or has `changed`, or is `unanswered` because the network or the server failed. */
export type ProbeResult = 'usual' | 'changed' | 'unanswered';

export interface ReadPage {
  /** The last reading that was kept. */
  last: LastReading | undefined;
  /** What it answered with instead, if that is held back or was refused. */
  replacement: Replacement | undefined;
  /** Whether `last` was made in this walk. */
  isFresh: boolean;
  /** Present if it was probed for the held texts. */
  probe: ProbeResult | undefined;
}

export interface RepeatCounter {
  add(page: ReadPage): void;
  /** How many different pages this text replaced, if that makes it a wall. */
  wallSize(replacement: Replacement): number | undefined;
}

/** What a `RepeatCounter` has seen. It is plain data, so that counting can go on in another invocation. */
export interface RepeatCounts {
  /** By held template, the texts that it replaced. */
  replaced: Map<string, Set<string>>;
  /** Digests of the held texts, and of those that some page has had for long, or only lately. */
  wanted: Set<string>;
  settled: Set<string>;
  recent: Set<string>;
  pages: number;
  probes: Record<ProbeResult, number>;
}

export function noRepeats(held: readonly Replacement[]): RepeatCounts {
  return {
    replaced: new Map(held.map(({ template }) => [template, new Set<string>()])),
    wanted: new Set(held.map(({ digest }) => digest)),
    settled: new Set(),
    recent: new Set(),
    pages: 0,
    probes: { usual: 0, changed: 0, unanswered: 0 },
  };
}

/** Judges the held texts. It is to be shown every page of the source, and keeps only what bears on those texts. */
export function repeatCounter(counts: RepeatCounts): RepeatCounter {
  const { replaced, wanted, settled, recent } = counts;

  return {
    add({ last, replacement, isFresh, probe }) {
      if (probe) counts.probes[probe]++;
      const mark = decodeMark(last?.text);
      if (mark === undefined) return;
      counts.pages++;
      if (replacement) replaced.get(replacement.template)?.add(mark.digest);
      // A URL that is new in this walk may have been given the wall too.
      if (!wanted.has(mark.digest) || (mark.arrival === 'first' && isFresh)) return;
      (mark.arrival === 'replaced' ? recent : settled).add(mark.digest);
    },

    wallSize({ template, digest }) {
      const size = replaced.get(template)?.size ?? 0;
      // A wall that began as the last walk ended has got into a few pages. Those do not vouch for it on most of the site.
      const isMerge = settled.has(digest) || (recent.has(digest) && size <= counts.pages / 2);
      // A page that could not be read may be showing the text too, if that repeats and outnumbers the probes without it.
      const { usual, unanswered } = counts.probes;
      const mayBeAt = size > Math.max(1, usual) ? size + unanswered : size;
      return mayBeAt >= LEAST_REPEATS && !isMerge ? size : undefined;
    },
  };
}
