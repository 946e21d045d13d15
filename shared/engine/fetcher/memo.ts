// What is remembered of a page, so that a 304 can still lead to its links and keep its keys alive.
import { digest } from '../../digest.js';
import type { TaskSpec } from '../../sources/source.js';
import type { Task } from '../rows/task.js';

export interface Memo {
  /** A digest of the source's rules and the task's data: under others the page might give something else. */
  rules: string;
  /** The last walk in which it was found to hold, and the page's depth then. */
  walk: number;
  depth: number;
  /** With `archive`: when the response that it stands for was asked for. */
  archived?: number | undefined;
  etag?: string | undefined;
  lastModified?: string | undefined;
  modified?: string | undefined;
  owner?: string | undefined;
  counts?: Record<string, number> | undefined;
  /** Inline if small, else the path of an object that holds a batch's worth, by task id. */
  gave: Gave | string;
}

/** The depths of `tasks` are relative to the page. */
export interface Gave {
  keys: string[];
  tasks: TaskSpec[];
}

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
  /** The last whole, full walk. It may have deleted the keys of a page that it did not reach. */
  lastFull: number;
  /** A page that was archived before this is fetched in full, so that retention never drops its only copy. */
  archivedSince: number;
}

export function usableMemo(task: Task, { rules, maxDepth, lastFull, archivedSince }: MemoTerms): Memo | undefined {
  const { memo } = task;
  if (memo === undefined || rules === undefined || memo.rules !== rulesDigest(rules, task) || memo.walk < lastFull)
    return undefined;
  if (memo.archived !== undefined && memo.archived < archivedSince) return undefined;
  const sameReach =
    maxDepth === undefined || task.depth === memo.depth || (task.depth < memo.depth && !memo.counts?.cutOff);
  return sameReach ? memo : undefined;
}
