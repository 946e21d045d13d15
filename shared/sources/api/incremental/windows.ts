// Windows over a range of times or ids. APIs differ on whether a bound is inclusive, so neighbours overlap by the
// smallest step that can be written, and a row on the seam is inside one of them either way.
import { Failure } from '../../../base/failures.js';
import { greatest, least } from '../../../base/records/ids.js';

export interface Grid {
  /** The nearest values that can be written: at or before, and after. */
  floor(value: bigint): bigint;
  after(value: bigint): bigint;
  overlap: bigint;
}

export type Window = [from: bigint, to: bigint];

const MAX_WINDOWS = 1_000_000n;

/** None is wider than `step`, which is often the most that the API allows. */
export function* windowsOver([from, to]: Window, step: bigint, grid: Grid): Iterable<Window> {
  if ((to - from) / step > MAX_WINDOWS) {
    throw new Failure(
      'fatal',
      `The range makes more than ${MAX_WINDOWS} windows. Raise \`incremental.step\` or \`start\`.`,
    );
  }
  for (let start = from; ; ) {
    const end = greatest(grid.floor(start + step), grid.after(start + grid.overlap));
    yield [start, least(end, to)];
    if (end >= to) return;
    start = end - grid.overlap;
  }
}

export function halves([from, to]: Window, grid: Grid): Window[] | undefined {
  const half = grid.floor((from + to + grid.overlap) / 2n);
  const middle = half - grid.overlap > from ? half : grid.after(from + grid.overlap);
  if (middle >= to) return undefined;
  return [
    [from, middle],
    [middle - grid.overlap, to],
  ];
}
