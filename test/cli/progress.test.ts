import { expect, test } from 'vitest';
import { createProgress } from '../../cli/print/progress.js';
import { formatDuration } from '../../shared/base/display.js';

const stored = (done: number, queued: number, failed = 0) =>
  ({ source: 's', id: 'r', kind: 'run', status: 'open', start: '', requests: done, done, queued, failed }) as const;

test('the line counts tasks as they end, and not again when the store catches up', () => {
  const progress = createProgress();
  progress.update(stored(1000, 620, 2));
  expect(progress.lines(0)).toEqual(['s: 1,000 done, 620 queued, 2 failed']);
  for (let task = 0; task < 20; task++) progress.taskEnded('s');
  const line = 's: 1,020 done, 600 queued, 2 failed, 5.0 pages/s, 2m 0s left';
  expect(progress.lines(4000)).toEqual([line]);
  progress.update(stored(1020, 600, 2));
  expect(progress.lines(4000)).toEqual([line]);
});

test('a run that has stalled shows no time left', () => {
  const progress = createProgress();
  for (const [at, done] of [
    [0, 0],
    [1000, 50],
    [60_000, 50],
  ]) {
    progress.update(stored(done, 9));
    progress.lines(at);
  }
  expect(progress.lines(61_000)).toEqual(['s: 50 done, 9 queued, 0 failed, 0.0 pages/s']);
});

test('durations carry over', () => {
  expect([1240, 59_600, 3_599_900, 90_000_000].map(formatDuration)).toEqual(['1.2s', '1m 0s', '1h 0m', '1d 1h']);
});
