import type { HttpResponse } from '../../http/exchange.js';
import { statusFailure } from '../../http/failures.js';
import type { SourceOptions } from '../../options/source-options.js';
import { VERSION } from '../../version.js';
import { runParseHook } from '../parse-hook.js';
import { recordsOf } from '../rest/records.js';
import type { Source } from '../source.js';
import { type FeedReading, feedRecords } from './entries.js';
import { decodeFeed } from './feed-text.js';
import type { FeedOptions } from './schema.js';

const ACCEPT = 'application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8';

export function feedSource(config: SourceOptions & FeedOptions): Source {
  const { url, headers, hooks, reconcile } = config;
  async function recordsIn(response: HttpResponse): Promise<FeedReading> {
    if (response.status >= 300) throw statusFailure(response);
    if (response.status === 204) return { records: [] };
    const text = decodeFeed(response);
    if (!hooks.parse) return feedRecords(text, response.url);
    const parsed = await runParseHook(config, { ...response, text }, url);
    return { records: recordsOf(Array.isArray(parsed) ? parsed : [parsed]) };
  }

  return {
    origins: [new URL(url).origin],
    lasting: true,
    rules: VERSION,
    rereadMs: reconcile,
    asks: { fixed: url },
    open: () => [{ identity: url, url, depth: 0 }],
    request: (task) => ({ url: task.url, method: 'GET', headers: { accept: headers.accept ?? ACCEPT } }),
    async read(_task, response) {
      const { records, doubt } = await recordsIn(response);
      // Of two entries with one key the later wins, and a feed lists its newest first.
      return { records: records.reverse().map((value) => ({ value })), tasks: [], doubt };
    },
  };
}
