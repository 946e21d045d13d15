import { greatest, least } from '../../base/records/ids.js';

/** Both ends are included. A list of ranges is in order, and no two of them touch. */
export type Range = [first: bigint, last: bigint];

/** Joins ranges, in any order, that have at most `slack` ids between them. */
export function merge(ranges: readonly Range[], slack = 0n): Range[] {
  const merged: Range[] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => Number(a > b) - Number(a < b))) {
    const previous = merged.at(-1);
    if (previous && first - previous[1] - 1n <= slack) previous[1] = greatest(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

/** The ids of `ranges` that lie within `[first, last]`. */
export function within(ranges: readonly Range[], [first, last]: Range): Range[] {
  const found: Range[] = [];
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ranges[middle] as Range)[1] < first) low = middle + 1;
    else high = middle;
  }
  for (let range = ranges[low]; range && range[0] <= last && first <= last; range = ranges[++low]) {
    found.push([greatest(first, range[0]), least(last, range[1])]);
  }
  return found;
}

/** The ids of `[first, last]` that are not in `ranges`. */
export function outside(ranges: readonly Range[], [first, last]: Range): Range[] {
  const holes: Range[] = [];
  let next = first;
  for (const [start, end] of within(ranges, [first, last])) {
    if (start > next) holes.push([next, start - 1n]);
    next = end + 1n;
  }
  return next <= last ? [...holes, [next, last]] : holes;
}

/** Requests of at most `step` ids that cover the ranges. Near neighbours share one. */
export function* cover(ranges: readonly Range[], step: bigint): Iterable<Range> {
  let open: Range | undefined;
  for (const [first, last] of ranges) {
    for (let id = first; id <= last; id = open[1] + 1n) {
      if (open && id >= open[0] + step) yield open;
      const start: bigint = open && id < open[0] + step ? open[0] : id;
      open = [start, least(last, start + step - 1n)];
    }
  }
  if (open) yield open;
}

/** Writes ranges as text, such as `5-6,77`. */
export function writeRanges(ranges: readonly Range[]): string {
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
}

export function readRanges(text: string): Range[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first = '', last = first]) => [BigInt(first), BigInt(last)]);
}
