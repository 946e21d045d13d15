// A bookmark says how far a streamed body has been read and staged. It is a row of its own beside the task's, so a try
// that was stopped, cut off or killed leaves it for the next. A try with no bookmark starts over, which is always safe.
import { maskDoubt } from '../../base/doubts/doubt.js';
import { Failure } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import { RECEIPT_CHARS } from '../../output/staging.js';
import { type RowStore, readRow, swapRow } from '../../store/change-row.js';
import { bookmarkKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { Bookmark, StepProgress } from './step.js';

/** Only a task that failed for good leaves its bookmark behind. */
const KEPT_MS = 7 * 86_400_000;
/** The pieces' receipts must fit in the task's row. */
const MAX_PIECES = 25_000;

interface Stored extends StepProgress {
  walk: number;
  /** For every piece up to the bookmark. */
  receipts: string;
}

export interface StoredBookmark extends Bookmark {
  /** The receipts for what earlier tries staged. */
  readonly receipts: string;
}

/** `newReceipts` gives the receipts for what this try has staged so far. */
export async function openBookmark(
  store: RowStore,
  { runtime, walk }: Job,
  redactor: Redactor,
  task: string,
  newReceipts: () => string,
): Promise<StoredBookmark> {
  const key = bookmarkKey(runtime.name, task);
  let row = await readRow<Stored>(store, key);
  const saved = row?.value.walk === walk.number ? row.value : undefined;
  const earlier = saved?.receipts ?? '';
  return {
    saved,
    receipts: earlier,
    async save(progress) {
      const receipts = earlier + newReceipts();
      if (receipts.length > MAX_PIECES * RECEIPT_CHARS)
        throw new Failure('fatal', `The file is over the limit of ${MAX_PIECES} pieces of 3 MB, once it is records.`);
      const doubt = progress.doubt && maskDoubt(progress.doubt, redactor.text);
      const value = { ...progress, doubt, walk: walk.number, receipts };
      // If another worker has taken the task over, its bookmark stands, and this write and all later ones fail.
      row = (await swapRow<Stored>(store, key, row, value, store.clock.now() + KEPT_MS)) ?? row;
    },
    async remove() {
      if (row) await store.table.write([{ delete: key, over: row.rev }]);
      row = undefined;
    },
  };
}
