import type { RunProgress } from '../../shared/app/app.js';
import { formatCount, formatDuration, formatShare } from '../../shared/base/display.js';
import type { Output } from './output.js';

const REDRAW_MS = 200;
const SHORTEST_SILENCE_MS = 5000;
const LONGEST_SILENCE_MS = 60_000;

/** The pace is that of the last half minute, so that it follows a host that slows down. */
const PACE_WINDOW_MS = 30_000;
const SHORTEST_WINDOW_MS = 1000;

interface Meter {
  stored: RunProgress;
  /** The store moves a batch at a time, so the tasks that this process ends are counted as they go. */
  ended: number;
  samples: { at: number; ended: number }[];
}

export interface Progress {
  update(progress: RunProgress): void;
  taskEnded(source: string): void;
  remove(run: { source: string; id: string }): void;
  /** One for each open run. */
  lines(now: number): string[];
}

function paceOf(meter: Meter, now: number): number | undefined {
  const { samples, ended } = meter;
  samples.push({ at: now, ended });
  while (now - (samples[1]?.at ?? now) >= PACE_WINDOW_MS) samples.shift();
  const [first] = samples;
  return first && now - first.at >= SHORTEST_WINDOW_MS ? ((ended - first.ended) * 1000) / (now - first.at) : undefined;
}

function lineOf(meter: Meter, now: number): string {
  const { source, done, queued, failed, total, paused } = meter.stored;
  const ahead = meter.ended - done - failed;
  const pace = paused ? undefined : paceOf(meter, now);
  const ended = formatCount(done + ahead);
  // A queue holds only the tasks that were found so far, so it gives neither a share nor the time that is left.
  const left = total === undefined ? 0 : total - meter.ended;
  const parts = [
    total === undefined
      ? `${ended} done, ${formatCount(Math.max(0, queued - ahead))} queued`
      : `${ended} of ${formatCount(total)} done (${formatShare(meter.ended / total)})`,
    `${formatCount(failed)} failed`,
  ];
  if (paused) parts.push('paused');
  if (pace !== undefined) parts.push(`${pace < 10 ? pace.toFixed(1) : formatCount(pace)} pages/s`);
  if (pace && left > 0) parts.push(`${formatDuration((left / pace) * 1000)} left`);
  return `${source}: ${parts.join(', ')}`;
}

export function createProgress(): Progress {
  const meters = new Map<string, Meter>();
  return {
    update(stored) {
      const last = meters.get(stored.source);
      const { ended, samples } = last?.stored.id === stored.id ? last : { ended: 0, samples: [] };
      meters.set(stored.source, { stored, samples, ended: Math.max(ended, stored.done + stored.failed) });
    },
    taskEnded(source) {
      const meter = meters.get(source);
      if (meter) meter.ended++;
    },
    remove({ source, id }) {
      if (meters.get(source)?.stored.id === id) meters.delete(source);
    },
    lines: (now) => [...meters.values()].map((meter) => lineOf(meter, now)),
  };
}

/** Redraws the progress on a terminal, and elsewhere prints it now and then. Gives a function that stops this. */
export function showProgress(progress: Progress, out: Output): () => void {
  const started = performance.now();
  let printed = started;
  const timer = setInterval(() => {
    const now = performance.now();
    const lines = progress.lines(now);
    if (out.isLive) return out.live(lines);
    // Ever less often, so that a run of hours does not fill a log.
    if (now - printed < Math.min(LONGEST_SILENCE_MS, Math.max(SHORTEST_SILENCE_MS, (now - started) / 4))) return;
    printed = now;
    for (const line of lines) out.note(line);
  }, REDRAW_MS);
  return () => {
    clearInterval(timer);
    out.live([]);
  };
}
