// What is remembered of a page, so that a 304 can still lead to its links and keep its keys alive.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { digest } from '../../digest.js';
import { folder } from '../../layout.js';
import type { Store } from '../../ports/store.js';
import type { TaskSpec } from '../../sources/source.js';
import type { Task } from '../task.js';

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

/** So that a task's row stays within one write unit. */
const INLINE_CHARS = 400;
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

/** A batch's access to the objects under `links/`. */
export interface MemoShelf {
  /** Nothing if its object is gone, and then the page is simply fetched again. */
  recall(id: string, memo: Memo): Promise<Gave | undefined>;
  /** What to put in the memo. It holds once `save` has resolved. */
  keep(id: string, gave: Gave): Memo['gave'];
  save(): Promise<void>;
}

export function memoShelf({ blobs, random }: Store, source: string): MemoShelf {
  const path = `${folder(source, 'links')}${random.token()}.tsv.gz`;
  const lines: string[] = [];
  const loaded = new Map<string, Promise<string>>();
  const load = async (from: string): Promise<string> => {
    const content = await blobs.get(from);
    return content ? (await promisify(gunzip)(content)).toString() : '';
  };
  return {
    async recall(id, { gave }) {
      if (typeof gave !== 'string') return gave;
      if (!loaded.has(gave)) loaded.set(gave, load(gave));
      const text = (await loaded.get(gave)) ?? '';
      const start = text.indexOf(`\n${id}\t`);
      return start < 0
        ? undefined
        : (JSON.parse(text.slice(start + id.length + 2, text.indexOf('\n', start + 1))) as Gave);
    },
    keep(id, gave) {
      const json = JSON.stringify(gave);
      if (json.length <= INLINE_CHARS) return gave;
      lines.push(`${id}\t${json}\n`);
      return path;
    },
    async save() {
      if (lines.length > 0) await blobs.put(path, await promisify(gzip)(`\n${lines.join('')}`, { level: 1 }));
    },
  };
}
