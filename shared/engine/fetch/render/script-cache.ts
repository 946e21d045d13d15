// The scripts and style sheets that a source's pages share, so that a run asks for each of them once.
import { LRUCache } from 'lru-cache';
import type { PageAnswer } from '../../../net/browser/renderer.js';

const CACHE_CHARS = 32 * 2 ** 20;

export type ScriptCache = (key: string, load: () => Promise<PageAnswer>) => Promise<PageAnswer>;

function mayKeep({ status, headers }: PageAnswer): boolean {
  const isUnshared = ([name, value]: [string, string]): boolean =>
    (name === 'cache-control' && /no-store/i.test(value)) || (name === 'vary' && /\*|referer/i.test(value));
  return status < 400 && !headers.some(isUnshared);
}

export function scriptCache(): ScriptCache {
  const kept = new LRUCache<string, PageAnswer>({
    maxSize: CACHE_CHARS,
    sizeCalculation: ({ body }) => body.length + 1_000,
  });
  const loading = new Map<string, Promise<unknown>>();

  return async (key, load) => {
    // If the page that asked first fails to get it, or ends, each of the others asks for itself.
    if (loading.has(key)) await Promise.allSettled([loading.get(key)]);
    const known = kept.get(key);
    if (known) return known;
    const answer = load().then((loaded) => {
      if (mayKeep(loaded))
        kept.set(key, { ...loaded, headers: loaded.headers.filter(([name]) => name !== 'set-cookie') });
      return loaded;
    });
    loading.set(key, answer);
    return answer.finally(() => loading.delete(key));
  };
}
