// Asking for a run is one write to the head. The keeper does the rest, wherever it runs.

import { UsageError, WeirError } from '../../base/errors.js';
import { unfinishedReset } from '../../output/fence.js';
import { refuseStaleIndex } from '../../output/stale-index.js';
import { readRow, swapRow } from '../../store/change-row.js';
import { headKey } from '../../store/layout.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Store } from '../../store/ports/store.js';
import { changeHead, EMPTY_HEAD, type Head, type Run, type RunRequest, readHead, runId } from '../state/head.js';
import { sendMessages } from '../state/messages.js';
import { nameRun, numberOfRun } from '../state/run-history.js';

/** An id is part of its shards' names. */
export const VALID_ID = /^[\w.:+=@-]{1,200}$/;

function newRun(store: Store, head: Head, request: RunRequest): Run {
  const [number, startedAt] = [head.runs + 1, store.clock.now()];
  return { number, id: request.id ?? runId(startedAt, number), request, startedAt, phase: 'requested', step: 0 };
}

/**
 * A follow-up run works only on tasks that an earlier run left or a user added. A run that walks the source queues
 * behind it.
 */
export function isFollowUp({ kind }: RunRequest): boolean {
  return kind === 'retry' || kind === 'add';
}

function canJoin({ request: open, stop }: Run, asked: RunRequest): boolean {
  if (stop?.why === 'cancelled' || (asked.rekey && !open.rekey)) return false;
  if (!open.allowDeletes && (asked.allowDeletes || (asked.accept && !open.accept))) return false;
  if (asked.kind === 'backfill')
    return open.kind === 'backfill' && JSON.stringify(open.range) === JSON.stringify(asked.range);
  return open.kind === asked.kind || (asked.kind === 'run' && open.kind === 'full');
}

function describe({ id, request: { kind, range } }: Run): string {
  const bounds = `${range?.from ? ` from ${range.from}` : ''}${range?.to ? ` to ${range.to}` : ''}`;
  return `${{ run: 'The run', full: 'The full run', backfill: 'The backfill', retry: 'The retry', add: 'The run' }[kind]} ${id}${bounds}`;
}

type Placement = { started: Run } | { repeated: string } | { busy: Run };

async function place(
  store: Store,
  source: string,
  request: RunRequest,
  alsoSet: Partial<Head> = {},
): Promise<Placement> {
  for (;;) {
    const row = await readRow<Head>(store, headKey(source));
    const head = row?.value ?? EMPTY_HEAD;
    if (head.resetting) throw new WeirError(unfinishedReset(source, head));
    const { id } = request;
    // A run's id is stored before it leaves the head, and the swap below fails if the head has moved since.
    if (
      id !== undefined &&
      (head.open?.id === id || head.next?.id === id || (await numberOfRun(store, source, id)) !== undefined)
    ) {
      return { repeated: id };
    }
    const isEnding = head.open !== undefined && (isFollowUp(head.open.request) || head.open.stop?.why === 'cancelled');
    const busy = head.next ?? (isEnding || isFollowUp(request) ? undefined : head.open);
    if (busy) return { busy };
    const run = newRun(store, head, request);
    if (
      await swapRow(store, headKey(source), row, {
        ...head,
        ...alsoSet,
        runs: run.number,
        [head.open ? 'next' : 'open']: run,
      })
    ) {
      return { started: run };
    }
  }
}

/** Starts a run, or joins the open one if it is of the kind asked for. */
export async function requestRun(
  store: Store,
  source: string,
  request: RunRequest,
): Promise<{ id: string; joined: boolean }> {
  if (request.id !== undefined && !VALID_ID.test(request.id)) {
    throw new UsageError('A run id has up to 200 letters, digits and . _ - : + = @');
  }
  if (!(await readHead(store, source)).resetting) await refuseStaleIndex(store, source);
  const placed = await place(store, source, request);
  if ('busy' in placed) {
    const { busy } = placed;
    if (!canJoin(busy, request) && !isFollowUp(request)) {
      throw new UsageError(
        `${describe(busy)} of ${source} is still open. Finish it with \`weir wait ${busy.id}\`, or end it with \`weir cancel ${source}\`.`,
      );
    }
    if (request.id !== undefined) await nameRun(store, source, request.id, busy.number);
  }
  await sendMessages(store.queue, [{ type: 'keep', source }]);
  if ('started' in placed) return { id: placed.started.id, joined: false };
  return { id: 'busy' in placed ? placed.busy.id : placed.repeated, joined: true };
}

/** The run's id comes from the scheduled time, so a repeated event starts nothing. */
export async function fireSchedule(
  store: Store,
  source: string,
  scheduledAt: number,
): Promise<'started' | 'repeated' | 'skipped'> {
  const head = await readHead(store, source);
  if (head.skipped?.at === scheduledAt) return 'repeated';
  // After a clock is set back the same times come round again, and their runs need ids of their own.
  const { at = 0, setBacks: earlier = 0 } = head.scheduled ?? {};
  const setBacks = earlier + (isAhead(at, store.clock.now(), MAX_SKEW_MS) ? 1 : 0);
  const id = runId(scheduledAt, 'schedule') + (setBacks > 0 ? `-${setBacks + 1}` : '');
  const scheduled = { at: store.clock.now(), setBacks };
  const placed =
    head.paused || head.resetting ? undefined : await place(store, source, { kind: 'run', id }, { scheduled });
  await sendMessages(store.queue, [{ type: 'keep', source }]);
  if (placed && !('busy' in placed)) return 'started' in placed ? 'started' : 'repeated';
  await changeHead(store, source, ({ skipped, ...rest }) =>
    skipped?.at === scheduledAt
      ? undefined
      : { ...rest, skipped: { count: (skipped?.count ?? 0) + 1, at: scheduledAt } },
  );
  return 'skipped';
}

/** Opens a run if there has been none since `seen` was read, so that two keepers open one between them. */
export async function openIfIdle(store: Store, source: string, seen: Head, request: RunRequest): Promise<void> {
  await changeHead(store, source, (head) => {
    if (head.open || head.resetting || head.runs !== seen.runs) return undefined;
    const run = newRun(store, head, request);
    return { ...head, runs: run.number, open: run };
  });
}
