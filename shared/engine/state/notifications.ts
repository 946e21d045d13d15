// The row that holds what a source's `notify` has told, and its outbox of what is still to be sent.
//
// Both are in one row, so that one conditional write notes a change of health and queues its message. However many
// workers see a change, it is queued once. The keeper only notes here that a run has ended; `app/notify/` does the rest.
import type { Notify } from '../../base/options/notify.js';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { notifyKey } from '../../store/layout.js';
import { readHead } from './head.js';
import type { RunSummary } from './summary.js';

/** A change of health that waits to be sent. */
export interface QueuedChange<Finding> {
  id: string;
  event: 'problem' | 'recovered';
  findings: Finding[];
  /** The number of the last run that had ended. */
  run: number;
}

export interface NotifyState<Finding = unknown> {
  /** The number of the last run that ended while the source had `notify`. */
  lastRun: number;
  /** Health has been judged since the run of this number ended. */
  judgedRun: number;
  /** The problems that have been told, or are queued. */
  problems: string[];
  /** Oldest first. */
  changes: QueuedChange<Finding>[];
  /** The runs from this number to `lastRun` wait to be sent. The run history holds their summaries. */
  firstUnsentRun?: number | undefined;
  /** Why the last try to send failed, if it did. */
  error?: string | undefined;
}

export const NOTHING_TOLD: NotifyState<never> = { lastRun: 0, judgedRun: 0, problems: [], changes: [] };

export function countUnsent({ changes, firstUnsentRun, lastRun }: NotifyState): number {
  return changes.length + (firstUnsentRun === undefined ? 0 : lastRun - firstUnsentRun + 1);
}

export interface Undelivered {
  count: number;
  error: string;
}

/** What waits because the webhook did not take it. Nothing if it only waits for its first try. */
export async function readUndelivered(store: RowStore, source: string): Promise<Undelivered | undefined> {
  const state = (await readRow<NotifyState>(store, notifyKey(source)))?.value;
  return state?.error && countUnsent(state) > 0 ? { count: countUnsent(state), error: state.error } : undefined;
}

/** Call this before the write that closes the run, so that no crash leaves a closed run untold. A repeat does nothing. */
export async function noteRunEnd(store: RowStore, { source, id }: RunSummary, { on }: Notify): Promise<void> {
  const { open } = await readHead(store, source);
  // Another keeper has closed the run, and so has noted it.
  if (open?.id !== id) return;
  const run = open.number;
  await changeRow<NotifyState>(store, notifyKey(source), (state = NOTHING_TOLD) =>
    run <= state.lastRun
      ? undefined
      : { ...state, lastRun: run, firstUnsentRun: on.includes('run') ? (state.firstUnsentRun ?? run) : undefined },
  );
}
