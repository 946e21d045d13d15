import type { FailedTask } from '../../engine/state/summary.js';
import type { Cause } from './detail-types.js';

const MOST_CAUSES = 30;
const MAX_CAUSE_CHARS = 160;

/** An error without what differs from task to task: URLs, excerpts, and every number but an HTTP status. */
export function causeOf(error: string): string {
  const cause = error
    .replace(/[.:]?\s*(?:The body|It) starts\b.*/s, '')
    .replace(/^(HTTP \d{3})\b.*/s, '$1')
    .replace(/\bhttps?:\/\/\S+/g, '…')
    .replace(/(?<!HTTP )\b\d+(?:[.:,]\d+)*/g, 'N');
  return cause.trim().slice(0, MAX_CAUSE_CHARS) || 'No error was recorded';
}

/** The most frequent causes, the largest first. */
export function groupByCause(tasks: readonly FailedTask[]): Cause[] {
  const groups = new Map<string, Cause>();
  for (const task of tasks) {
    const cause = causeOf(task.error);
    const group = groups.get(cause) ?? { cause, failed: 0, waiting: 0 };
    group[task.state]++;
    groups.set(cause, group);
  }
  return [...groups.values()].sort((a, b) => b.failed + b.waiting - a.failed - a.waiting).slice(0, MOST_CAUSES);
}
