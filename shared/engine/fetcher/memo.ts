// When a page's memo may stand for the page.
import { digest } from '../../digest.js';
import type { Memo, Task } from '../rows/task.js';

const MAX_VALIDATOR_CHARS = 300;

export function rulesDigest(rules: string, task: Task): string {
  return task.data === undefined ? rules : digest(rules + JSON.stringify(task.data)).slice(0, 10);
}

export function validator(header: string | undefined): string | undefined {
  return header && header.length <= MAX_VALIDATOR_CHARS ? header : undefined;
}

export interface MemoTerms {
  rules: string | undefined;
  maxDepth: number | undefined;
  /**
   * Memos from before this walk do not count. It is the last walk that was to read everything again, or the last whole,
   * full one, which may have deleted the keys of a page that it did not reach.
   */
  validFrom: number;
  /** A page that was archived before this is fetched in full, so that retention never drops its only copy. */
  archivedSince: number;
}

export function usableMemo(task: Task, { rules, maxDepth, validFrom, archivedSince }: MemoTerms): Memo | undefined {
  const { memo } = task;
  if (memo === undefined || rules === undefined || memo.rules !== rulesDigest(rules, task) || memo.walk < validFrom)
    return undefined;
  if (memo.archived !== undefined && memo.archived < archivedSince) return undefined;
  const sameReach =
    maxDepth === undefined || task.depth === memo.depth || (task.depth < memo.depth && !memo.counts?.cutOff);
  return sameReach ? memo : undefined;
}
