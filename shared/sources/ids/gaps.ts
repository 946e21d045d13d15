// The cursor of an `ids` source: the highest id asked for, and the gaps that are still to be asked for again.
// Gaps are ranges, grouped by the walk that found them. However many there are, the cursor stays under a fixed size:
// past it, groups or neighbouring gaps are joined, which costs requests but never forgets a gap.
import { deflateSync, inflateSync } from 'node:zlib';
import { merge, type Range, readRanges, writeRanges } from './ranges.js';

export interface IdsCursor {
  highest?: string | undefined;
  /** A few ranges are kept as `ids`, to be read by people; many are `packed`. */
  gaps?: { since: string; ids?: string; packed?: string }[] | undefined;
}

export interface GapGroup {
  since: number;
  ranges: Range[];
}

const MAX_CURSOR_BYTES = 90_000;
const MAX_GROUPS = 100;
const MAX_READABLE_RANGES = 100;

export function readGaps({ gaps = [] }: IdsCursor): GapGroup[] {
  return gaps.map(({ since, ids = '', packed }) => ({
    since: Date.parse(since),
    ranges: packed === undefined ? readRanges(ids) : unpackRanges(packed),
  }));
}

/** `groups` are oldest first. */
export function writeGaps(groups: readonly GapGroup[]): IdsCursor['gaps'] {
  let kept = groups.filter(({ ranges }) => ranges.length > 0);
  while (kept.length > MAX_GROUPS) kept = joinClosest(kept);
  for (let slack = 0n; ; ) {
    const gaps = kept.map(({ since, ranges }) => ({
      since: new Date(since).toISOString(),
      ...(ranges.length > MAX_READABLE_RANGES ? { packed: packRanges(ranges) } : { ids: writeRanges(ranges) }),
    }));
    if (JSON.stringify(gaps).length <= MAX_CURSOR_BYTES) return gaps;
    slack = slack * 2n + 1n;
    kept = kept.map(({ since, ranges }) => ({ since, ranges: merge(ranges, slack) }));
  }
}

/** Joins the two groups that are nearest in age. The joined group has the younger one's age. */
function joinClosest(groups: readonly GapGroup[]): GapGroup[] {
  const apart = groups.slice(1).map(({ since }, index) => since - (groups[index]?.since ?? 0));
  const at = apart.indexOf(Math.min(...apart));
  const pair = groups.slice(at, at + 2);
  const joined = {
    since: Math.max(...pair.map(({ since }) => since)),
    ranges: merge(pair.flatMap(({ ranges }) => ranges)),
  };
  return groups.toSpliced(at, 2, joined);
}

/** Packs ranges by storing each bound as its distance from the one before, and deflating the result. */
function packRanges(ranges: readonly Range[]): string {
  const steps = ranges.flat().map((bound, index, bounds) => bound - (bounds[index - 1] ?? 0n));
  return deflateSync(steps.join(' ')).toString('base64');
}

function unpackRanges(packed: string): Range[] {
  const steps = inflateSync(Buffer.from(packed, 'base64')).toString().split(' ').map(BigInt);
  const ranges: Range[] = [];
  for (let at = 0; at < steps.length; at += 2) {
    const first = (ranges.at(-1)?.[1] ?? 0n) + (steps[at] ?? 0n);
    ranges.push([first, first + (steps[at + 1] ?? 0n)]);
  }
  return ranges;
}
