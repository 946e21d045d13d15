import { Cron } from 'croner';
import type { Schedule } from '../base/options/source-options.js';
import { readDuration, textOf } from '../base/options/values.js';

const CRON_FIELD = /^(?:\*|\d+|[a-z]{3})(?:-(?:\d+|[a-z]{3}))?(?:\/\d+)?$/i;

function cron(expression: string, timeZone: string): Cron {
  return new Cron(expression, { timezone: timeZone, mode: '5-part', sloppyRanges: true });
}

/** Takes only classic cron, without `L`, `W`, `#` or `?`, whose meanings differ from one scheduler to the next. */
function readCron(text: string): Schedule | undefined {
  const fields = text.split(/\s+/);
  if (fields.length !== 5 || !fields.every((field) => field.split(',').every((part) => CRON_FIELD.test(part)))) return;
  const expression = fields.join(' ');
  try {
    return cron(expression, 'UTC').nextRun() ? { kind: 'cron', expression } : undefined;
  } catch {
    // The caller reports an expression that croner refuses as it does any other invalid schedule.
    return undefined;
  }
}

export const schedule = textOf('"every 15m", or five-field cron that can fire, such as "0 2 * * *"', (text) => {
  const every = /^every\s+(.+)$/.exec(text)?.[1];
  if (every === undefined) return readCron(text);
  const ms = readDuration(every);
  return ms ? ({ kind: 'every', ms } satisfies Schedule) : undefined;
});

/**
 * The first `count` times later than `after`, in epoch milliseconds. An `every` schedule counts from the epoch, so that
 * any two processes agree on its times, and so on its runs' ids.
 */
export function nextFires(schedule: Schedule, timeZone: string, after: number, count: number): number[] {
  if (schedule.kind === 'cron') {
    return cron(schedule.expression, timeZone)
      .nextRuns(count, new Date(after))
      .map((date) => date.getTime());
  }
  const fired = Math.floor(after / schedule.ms);
  return Array.from({ length: count }, (_, index) => (fired + index + 1) * schedule.ms);
}
