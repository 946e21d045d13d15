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
  const line = 's: 1,020 done, 600 queued, 2 failed, 5.0 pages/s';
  expect(progress.lines(4000)).toEqual([line]);
  progress.update(stored(1020, 600, 2));
  expect(progress.lines(4000)).toEqual([line]);
});

test('only a known total gives a share and the time that is left', () => {
  const progress = createProgress();
  progress.update({ ...stored(52, 1), total: 300 });
  progress.lines(0);
  progress.update({ ...stored(72, 1), total: 300 });
  expect(progress.lines(4000)).toEqual(['s: 72 of 300 done (24%), 0 failed, 5.0 pages/s, 46s left']);
});

test('a run that has stalled shows no time left', () => {
  const progress = createProgress();
  for (const [at, done] of [
    [0, 0],
    [1000, 50],
    [60_000, 50],
  ]) {
    progress.update({ ...stored(done, 9), total: 100 });
    progress.lines(at);
  }
  expect(progress.lines(61_000)).toEqual(['s: 50 of 100 done (50%), 0 failed, 0.0 pages/s']);
});

test('durations carry over', () => {
  expect([1240, 59_600, 3_599_900, 90_000_000].map(formatDuration)).toEqual(['1.2s', '1m 0s', '1h 0m', '1d 1h']);
});
