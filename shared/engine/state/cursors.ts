import { UsageError } from '../../base/errors.js';
import { type RowStore, swapRow } from '../../store/change-row.js';
import { cursorMoveKey, partition } from '../../store/layout.js';
import { changeHead } from './head.js';

const KEPT_MS = 7 * 86_400_000;

export interface CursorMove {
  cursor: unknown;
  /** A run's id, or the command that moved it. */
  by: string;
  at: number;
}

export async function recordCursor(store: RowStore, source: string, move: CursorMove): Promise<void> {
  const key = cursorMoveKey(source, move);
  await swapRow(store, key, undefined, move, store.clock.now() + KEPT_MS);
}

/** The last seven days, newest first. */
export async function* cursorHistory({ table, clock }: RowStore, source: string): AsyncIterable<CursorMove> {
  for await (const rows of table.scan<CursorMove>(partition(source, 'cursors'), { descending: true })) {
    for (const { value, expiresAt = 0 } of rows) if (expiresAt > clock.now()) yield value;
  }
}

/** Puts the cursor where a user wants it; `undefined` makes the next run start from the beginning. */
export async function setCursor(store: RowStore, source: string, cursor: unknown, by: string): Promise<void> {
  const at = store.clock.now();
  await changeHead(store, source, (head) => {
    if (head.open) {
      throw new UsageError(
        `The run ${head.open.id} of ${source} is open, and would move the cursor again. Wait for it, or end it with \`weir cancel ${source}\`.`,
      );
    }
    // The last walk began at the old cursor, so a retry that completes it must not store its own.
    const walk = head.walk && { ...head.walk, settled: true, unfinished: undefined };
    return { ...head, walk, cursor, cursorSetAt: at, request: undefined };
  });
  await recordCursor(store, source, { cursor: cursor ?? null, by, at });
}
