import { LRUCache } from 'lru-cache';
import { Skipped } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import { COPY_LIFE_MS, type RobotsCopy, robotsCopies } from '../hosts/robots-copy.js';
import { productToken, type RobotsRules, robotsRules } from '../hosts/robots-rules.js';
import type { LayerContext, Wrap } from '../layer.js';
import { parsedUrl } from '../wire/parsed-url.js';

interface Known {
  copy: RobotsCopy;
  rules: RobotsRules;
}

/** Counted in robots.txt text. The parsed rules take several times as much. */
const CACHE_BYTES = 4 * 2 ** 20;

/** Lets through what robots.txt allows, and answers a request for robots.txt itself from the fleet's copy. */
export function robots(context: LayerContext): Wrap | undefined {
  if (!context.options.robots) return undefined;
  let latest: { walk: number; layer: Layer } | undefined;
  return (next, { walk }) => {
    if (latest?.walk !== walk) latest = { walk, layer: robotsForWalk(context, walk) };
    return latest.layer(next);
  };
}

function robotsForWalk({ store, options, sendShared, onCrawlDelay }: LayerContext, walk: number): Layer {
  const token = productToken(options.headers['user-agent']);
  const copyOf = robotsCopies({ store, options, walk, fetch: sendShared });
  const known = new LRUCache<string, Known>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ copy }) => copy.text.length + 500,
  });
  const loading = new Map<string, Promise<Known>>();

  async function load({ origin, host }: URL): Promise<Known> {
    const copy = await copyOf(origin);
    const rules = robotsRules(copy.text, token);
    await onCrawlDelay(host, rules.crawlDelayMs);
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
    const url = parsedUrl(request.url);
    // The transport refuses such a URL, and says why.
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
