import { CronPattern } from 'croner';
import type { Schedule } from '../../shared/base/options/source-options.js';

/** How EventBridge Scheduler is told of one schedule. */
export interface Translation {
  /** Each gets a schedule of its own. When two fire in the same minute, the run's id makes that one run. */
  expressions: string[];
  timeZone: string;
  /** Set when the expression fires too often: only the times that are a multiple of this count. */
  everyMs?: number;
}

export const MINUTE_MS = 60_000;

/** Fires at the same times as `nextFires`. An `every` schedule must be a whole number of minutes. */
export function translateSchedule(schedule: Schedule, timeZone: string): Translation {
  return schedule.kind === 'cron'
    ? { expressions: translateCron(schedule.expression), timeZone: ianaName(timeZone) }
    : translateInterval(schedule.ms);
}

/** A config may spell a zone in any letter case, or by an abbreviation. EventBridge knows only IANA's own spelling. */
function ianaName(timeZone: string): string {
  return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
}

/** `rate()` would count from the deploy, and fire at once. `every` counts from the epoch, so it is written as cron. */
function translateInterval(everyMs: number): Translation {
  const minutes = everyMs / MINUTE_MS;
  const step = greatestCommonDivisor(minutes, minutes % 60 === 0 ? 24 * 60 : 60);
  const time = step < 60 ? `0/${step} *` : step < 24 * 60 ? `0 0/${step / 60}` : '0 0';
  return { expressions: [`cron(${time} * * ? *)`], timeZone: 'UTC', ...(step === minutes ? {} : { everyMs }) };
}

/** Lists the values that each field matches, so nothing rests on the two dialects reading a name or a step alike. */
function translateCron(expression: string): string[] {
  const pattern = new CronPattern(expression, undefined, { mode: '5-part', sloppyRanges: true });
  const time = `${field(pattern.minute, 0)} ${field(pattern.hour, 0)}`;
  const month = field(pattern.month, 1);
  const byDate = `cron(${time} ${field(pattern.day, 1)} ${month} ? *)`;
  // EventBridge counts weekdays from Sunday as 1.
  const byWeekday = `cron(${time} ? ${month} ${field(pattern.dayOfWeek, 1)} *)`;
  if (pattern.starDOW) return [byDate];
  // With both day fields set, cron fires when either matches, and EventBridge takes only one of them.
  return pattern.starDOM ? [byWeekday] : [byDate, byWeekday];
}

function field(matches: readonly number[], first: number): string {
  if (matches.every(Boolean)) return '*';
  const ranges: string[] = [];
  for (let from = 0; from < matches.length; from++) {
    if (!matches[from] || matches[from - 1]) continue;
    let to = from;
    while (matches[to + 1]) to++;
    ranges.push(from === to ? `${first + from}` : `${first + from}-${first + to}`);
  }
  return ranges.join(',');
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
