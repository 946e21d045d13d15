// A bookmark says how far a streamed body has been read and staged. It is a row of its own beside the task's, so a try
// that was stopped, cut off or killed leaves it for the next. A try with no bookmark starts over, which is always safe.
import { maskDoubt } from '../../base/doubts/doubt.js';
import { Failure } from '../../base/failures.js';
import { RECEIPT_CHARS } from '../../output/staging.js';
import { type RowStore, readRow, swapRow } from '../../store/change-row.js';
import { bookmarkKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import { addProgress } from '../state/progress.js';
import type { TaskRow } from '../state/task-table.js';
import type { FetchPorts } from './ports.js';
import type { Bookmark, StepProgress } from './step.js';

/** Only a task that failed for good leaves its bookmark behind. */
const KEPT_MS = 7 * 86_400_000;
/** A slow file gets a bookmark this often, however few records have come. */
const OVERDUE_MS = 30_000;
/** The pieces' receipts must fit in the task's row. */
const MAX_PIECES = 25_000;

interface Stored extends StepProgress {
  walk: number;
  /** For every piece up to the bookmark. */
  receipts: string;
  /** The task's lost claims when a try last got further. */
  lost?: number | undefined;
}

export interface StoredBookmark extends Bookmark {
  /** The receipts for what earlier tries staged. */
  readonly receipts: string;
}

/** `newReceipts` gives the receipts for what this try has staged so far. */
export async function openBookmark(
  ports: FetchPorts,
  { runtime, run, walk }: Job,
  task: TaskRow,
  newReceipts: () => string,
): Promise<StoredBookmark> {
  const { clock, watch } = ports;
  const key = bookmarkKey(runtime.name, task.sk);
  let row = await readRow<Stored>(ports, key);
  const saved = row?.value.walk === walk.number ? row.value : undefined;
  const earlier = saved?.receipts ?? '';
  let [savedAt, reportedAt] = [clock.now(), clock.now()];

  /** One long task must not look like a stuck worker, or a stalled run. */
  async function reportProgress(): Promise<void> {
    watch.tried(runtime.name, { succeeded: true });
    watch.trying(runtime.name);
    if (savedAt - reportedAt < OVERDUE_MS) return;
    reportedAt = savedAt;
    await addProgress(ports, runtime.name, run.number, { at: savedAt });
  }

  return {
    saved,
    receipts: earlier,
    isOverdue: () => clock.now() - savedAt >= OVERDUE_MS,
    async save(progress) {
      const receipts = earlier + newReceipts();
      if (receipts.length > MAX_PIECES * RECEIPT_CHARS)
        throw new Failure('fatal', `The file's records are over the limit of ${MAX_PIECES} pieces of about 3 MB.`);
      const doubt = progress.doubt && maskDoubt(progress.doubt, ports.config.redactor.text);
      const hasMoved = progress.position > (saved?.position ?? 0);
      const value = { ...progress, doubt, walk: walk.number, receipts, lost: hasMoved ? task.value.lost : saved?.lost };
      savedAt = clock.now();
      // If another worker has taken the task over, its bookmark stands, and this write and all later ones fail.
      row = (await swapRow<Stored>(ports, key, row, value, savedAt + KEPT_MS)) ?? row;
      if (hasMoved) await reportProgress();
    },
    async remove() {
      if (row) await ports.table.write([{ delete: key, over: row.rev }]);
      row = undefined;
    },
  };
}

/** How many of a task's lost claims came before the last try that got further in its file. They are not held against it. */
export async function lostBeforeProgress(store: RowStore, { runtime, walk }: Job, task: string): Promise<number> {
  const stored = (await readRow<Stored>(store, bookmarkKey(runtime.name, task)))?.value;
  return stored?.walk === walk.number ? (stored.lost ?? 0) : 0;
}
