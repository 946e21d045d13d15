import { sortable } from '../digest.js';
import { partition, rowKey } from '../layout.js';
import { swapRow } from '../ports/change-row.js';
import type { Store } from '../ports/store.js';

const KEPT_MS = 7 * 86_400_000;

export interface CursorMove {
  cursor: unknown;
  /** A run's id, or the command that moved it. */
  by: string;
  at: number;
}

export async function recordCursor(store: Store, source: string, move: CursorMove): Promise<void> {
  const key = rowKey(source, 'cursors', `${sortable(move.at, 13)}#${move.by}`);
  await swapRow(store, key, undefined, move, store.clock.now() + KEPT_MS);
}

/** The last seven days, newest first. */
export async function* cursorHistory({ table, clock }: Store, source: string): AsyncIterable<CursorMove> {
  for await (const rows of table.scan<CursorMove>(partition(source, 'cursors'), { descending: true })) {
    for (const { value, expiresAt = 0 } of rows) if (expiresAt > clock.now()) yield value;
  }
}
