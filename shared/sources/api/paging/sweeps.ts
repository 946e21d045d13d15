// A sweep skips a row only when one that it has already read is deleted, and the next sweep then lacks that one. So a
// sweep is whole if the next holds every key of it.
import { splitMarks } from './marks.js';

export const MAX_SWEEPS = 5;

/** The marks of one list's keys, joined, by sweep. */
export type Sweeps = Map<number, string>;

export interface SweepVerdict {
  sweeps: number;
  /** Keys of the last sweep but one that the last lacks. */
  lost: number;
  /** Keys that came or went between any two sweeps. */
  drift: number;
}

export function judgeSweeps(keys: Sweeps): SweepVerdict {
  const verdict = { sweeps: keys.size, lost: 0, drift: 0 };
  let earlier = new Set(splitMarks(keys.get(1) ?? ''));
  for (let sweep = 2; sweep <= keys.size; sweep++) {
    const later = new Set(splitMarks(keys.get(sweep) ?? ''));
    let kept = 0;
    for (const mark of earlier) if (later.has(mark)) kept++;
    verdict.lost = earlier.size - kept;
    verdict.drift += verdict.lost + later.size - kept;
    earlier = later;
  }
  return verdict;
}
