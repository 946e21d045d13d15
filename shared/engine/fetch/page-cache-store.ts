// Holds the cached keys and links that do not fit in their pages' rows: one object a batch, under `links/`. The pages of a site
// share most of their links, so an object has each task once, and a page has their numbers.

import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { TaskSpec } from '../../sources/source.js';
import { linksPath } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { PageCache, PageResult } from '../state/task.js';

/** Bytes left for cached links in a 1 kB DynamoDB write unit, after the task's fixed fields. No more tasks could fit. */
const INLINE = { bytes: 518, tasks: 10 };

interface StoredPages {
  /** A string is the URL of a plain link. */
  tasks: (TaskSpec | string)[];
  /** By task id. */
  pages: Record<string, [keys: string[], tasks: number[]]>;
}

/**
 * The objects that a worker has lately read, by path. They never change. A later walk finds its pages in another order, so
 * without this each batch would read dozens of them.
 */
export type RecentPages = LRUCache<string, StoredPages>;

/** `maxBytes` counts the objects' JSON. */
export const recentPages = (maxBytes: number): RecentPages => new LRUCache({ maxSize: Math.floor(maxBytes) });

export interface PageCacheStore {
  /** Gives the page's cached result. If its object is gone it gives nothing, and the page is fetched again. */
  recall(id: string, cache: PageCache): Promise<PageResult | undefined>;
  /**
   * Gives what to put in the task's row: the result itself if it fits beside `otherFields`, or else the path of the
   * batch's object, which exists once `save` has resolved.
   */
  keep(id: string, gave: PageResult, otherFields: unknown): PageCache['gave'];
  save(): Promise<void>;
}

function packed(task: TaskSpec): TaskSpec | string {
  const isPlain = task.identity === task.url && task.depth === 1 && Object.keys(task).length === 3;
  return isPlain ? task.url : task;
}

function unpacked(task: TaskSpec | string): TaskSpec {
  return typeof task === 'string' ? { identity: task, url: task, depth: 1 } : task;
}

function isSame(a: TaskSpec | undefined, b: TaskSpec): boolean {
  const sameData = a?.data === b.data || JSON.stringify(a?.data) === JSON.stringify(b.data);
  return a?.url === b.url && a.depth === b.depth && a.modified === b.modified && sameData;
}

export function pageCacheStore({ blobs, random }: Store, source: string, recent: RecentPages): PageCacheStore {
  const path = linksPath(source, random.token());
  const tasks: TaskSpec[] = [];
  const pages: StoredPages['pages'] = {};
  const numbers = new Map<string, number>();
  const loaded = new Map<string, StoredPages | Promise<StoredPages | undefined>>();

  async function load(from: string): Promise<StoredPages | undefined> {
    const content = await blobs.get(from);
    if (content === undefined) return undefined;
    // Tasks wait for this in their host's slots, and it takes less time than the parsing that follows.
    const json = gunzipSync(content);
    const stored: StoredPages = JSON.parse(json.toString());
    recent.set(from, stored, { size: json.length });
    return stored;
  }

  function numberOf(task: TaskSpec): number {
    const known = numbers.get(task.identity);
    if (known !== undefined && isSame(tasks[known], task)) return known;
    numbers.set(task.identity, tasks.length);
    return tasks.push(task) - 1;
  }

  return {
    async recall(id, { gave }) {
      if (typeof gave !== 'string') return gave;
      if (!loaded.has(gave)) loaded.set(gave, recent.get(gave) ?? load(gave));
      const stored = await loaded.get(gave);
      const page = stored?.pages[id];
      return (
        page && { keys: page[0], tasks: page[1].map((number) => unpacked(stored.tasks[number] as TaskSpec | string)) }
      );
    },
    keep(id, gave, otherFields) {
      if (gave.tasks.length <= INLINE.tasks && Buffer.byteLength(JSON.stringify([gave, otherFields])) <= INLINE.bytes)
        return gave;
      pages[id] = [gave.keys, gave.tasks.map(numberOf)];
      return path;
    },
    async save() {
      if (Object.keys(pages).length === 0) return;
      const kept: StoredPages = { tasks: tasks.map(packed), pages };
      await blobs.put(path, await promisify(gzip)(JSON.stringify(kept), { level: 1 }));
    },
  };
}
