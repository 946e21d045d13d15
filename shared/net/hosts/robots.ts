import { LRUCache } from 'lru-cache';
import { Skipped } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { COPY_LIFE_MS, type CopyContext, type RobotsCopy, robotsCopies } from './robots-copy.js';
import { productToken, type RobotsRules, robotsRules } from './robots-rules.js';

export interface RobotsContext extends CopyContext {
  options: Pick<SourceOptions, 'name' | 'retry' | 'robots' | 'headers'>;
  /** Called, and awaited, before the first request that the delay applies to. 0 lifts one that was there. */
  onCrawlDelay(host: string, ms: number): unknown;
}

interface Known {
  copy: RobotsCopy;
  rules: RobotsRules;
}

/** Of text; parsed rules take several times that. */
const CACHE_BYTES = 4 * 2 ** 20;

/** Lets through what robots.txt allows, and answers a request for robots.txt itself from the fleet's copy. */
export function robots(context: RobotsContext): Layer {
  const { store, options } = context;
  if (!options.robots) return (next) => next;
  const token = productToken(options.headers['user-agent']);
  const copyOf = robotsCopies(context);
  const known = new LRUCache<string, Known>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ copy }) => copy.text.length + 500,
  });
  const loading = new Map<string, Promise<Known>>();

  async function load({ origin, host }: URL): Promise<Known> {
    const copy = await copyOf(origin);
    const rules = robotsRules(copy.text, token);
    await context.onCrawlDelay(host, rules.crawlDelayMs);
    known.set(origin, { copy, rules });
    return { copy, rules };
  }

  function lookUp(url: URL): Known | Promise<Known> {
    const cached = known.get(url.origin);
    if (cached && store.clock.now() - cached.copy.fetchedAt < COPY_LIFE_MS) return cached;
    const pending = loading.get(url.origin) ?? load(url).finally(() => loading.delete(url.origin));
    loading.set(url.origin, pending);
    return pending;
  }

  return (next) => async (request) => {
    const url = URL.parse(request.url);
    // The transport says what is wrong with it.
    if (!url?.protocol.startsWith('http')) return next(request);
    const { copy, rules } = await lookUp(url);
    if (url.pathname === '/robots.txt' && !url.search) {
      const headers = { 'content-type': 'text/plain; charset=utf-8' };
      return { url: copy.url, status: copy.text ? 200 : 404, headers, body: Buffer.from(copy.text) };
    }
    if (!rules.allows(url)) throw new Skipped('robots');
    return next(request);
  };
}
