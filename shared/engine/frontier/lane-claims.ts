// A batch's claims can be recorded in one write to its lane's row, instead of in one write to each task. The row keeps a
// short mark of each task's id and revision. The write that ends a task changes its revision, so a mark that still
// matches a task shows that its worker never finished it.

import { digest } from '../../base/digest.js';
import { changeRow, type RowStore } from '../../store/change-row.js';
import type { Lease } from '../../store/lease.js';
import type { RowKey } from '../../store/ports/table.js';
import type { TaskRow } from '../state/task-table.js';
import { type Lane, MAX_BATCH } from './lanes.js';

/** With a full batch's marks, a lane's row is still one write unit. A chance match only counts one lost claim too many. */
const MARK_CHARS = 5;
const MARK = new RegExp(`.{${MARK_CHARS}}`, 'g');
/** The marks of tasks that did end never match again, so the oldest marks must give way. */
const MAX_LOST_MARKS = 2 * MAX_BATCH;

type Revision = Pick<TaskRow, 'sk' | 'rev'>;

export const markOf = ({ sk, rev }: Revision): string => digest(sk + rev).slice(0, MARK_CHARS);

export const splitMarks = (claims = ''): string[] => claims.match(MARK) ?? [];

/** The claims in a lane's row, as the lane's holder keeps them. */
export interface LaneClaims {
  /** Whether an earlier holder claimed the task at this revision. */
  wasLost(row: Revision): boolean;
  /** Claims the tasks. False if the lease is lost, and then none is claimed. */
  claim(rows: readonly Revision[]): Promise<boolean>;
  /** Forgets the claims on these tasks, once each has been written again. */
  settle(rows: readonly Revision[]): void;
  /** What the row must keep when the lane is released. */
  unsettled(): string | undefined;
}

export function laneClaims(store: RowStore, key: RowKey, lease: Lease, inherited: string | undefined): LaneClaims {
  const marks = new Set(splitMarks(inherited).slice(-MAX_LOST_MARKS));
  const unsettled = (): string | undefined => [...marks].join('') || undefined;
  const isOurs = (lane: Lane | undefined): lane is Lane => lane?.lease?.token === lease.token;
  return {
    wasLost: (row) => marks.size > 0 && marks.has(markOf(row)),
    async claim(rows) {
      for (const row of rows) marks.add(markOf(row));
      const claims = unsettled();
      return isOurs(await changeRow<Lane>(store, key, (lane) => (isOurs(lane) ? { ...lane, claims } : undefined)));
    },
    settle(rows) {
      if (marks.size > 0) for (const row of rows) marks.delete(markOf(row));
    },
    unsettled,
  };
}
