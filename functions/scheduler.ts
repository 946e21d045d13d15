// The Lambda function that a source's schedule invokes. It only asks for a run.
import { WeirError } from '../shared/base/errors.js';
import { fireSchedule } from '../shared/engine/runs/run-requests.js';
import { log, openOwnStore } from './environment.js';

export interface ScheduleEvent {
  source: string;
  /** ISO 8601: the time that was scheduled, which every repeat of the event shares. */
  time: string;
  /** For an interval that no cron can say: its schedule fires more often, and only multiples of this count. */
  everyMs?: number | undefined;
}

const MINUTE_MS = 60_000;
const ZONED_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

export async function handler(event: ScheduleEvent): Promise<void> {
  const { source, time, everyMs } = event ?? {};
  // Schedules fire on whole minutes, but EventBridge may give the time with the seconds at which it fired.
  const scheduledAt = ZONED_TIME.test(time) ? Math.floor(Date.parse(time) / MINUTE_MS) * MINUTE_MS : Number.NaN;
  if (typeof source !== 'string' || source === '' || Number.isNaN(scheduledAt)) {
    const example: ScheduleEvent = { source: 'products', time: '2026-12-25T02:00:00Z' };
    throw new WeirError(`The scheduler needs ${JSON.stringify(example)}, and got ${JSON.stringify({ source, time })}.`);
  }
  if (everyMs && scheduledAt % everyMs !== 0) {
    log('info', 'A schedule fired between two of its times.', { source, time, outcome: 'not due' });
    return;
  }

  const store = openOwnStore();
  try {
    const outcome = await fireSchedule(store, source, scheduledAt);
    log(outcome === 'skipped' ? 'warn' : 'info', 'A schedule fired.', { source, time, outcome });
  } finally {
    store.close();
  }
}
