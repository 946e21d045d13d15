// The `feed` source. Each task is one page of an RSS, Atom or JSON feed.

import { decodeText, lostBytes } from '../../base/decode-text.js';
import { Failure, statusFailure } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { VERSION } from '../../base/version.js';
import { type FeedReading, feedRecords } from '../../formats/feed/entries.js';
import { feedEncoding } from '../../formats/feed/feed-text.js';
import { nextLink } from '../../formats/feed/next-link.js';
import { runParseHook } from '../parse-hook.js';
import { recordsOf } from '../rest/records.js';
import type { ReadContext, Reading, Source, TaskSpec, Walk } from '../source.js';
import { cursorOf, type FeedEvidence, reviewFeed } from './cursor.js';
import type { FeedData } from './paging.js';
import { feedPageReader, keyDigest } from './read-page.js';
import type { FeedOptions } from './schema.js';

const ACCEPT = 'application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8';

export function feedSource(config: SourceOptions & FeedOptions): Source<FeedData, FeedEvidence> {
  const { url, headers, hooks, reconcile, key, overlap, paginate } = config;
  const readPage = feedPageReader({ key, overlap, hooked: hooks.parse !== undefined });

  async function entriesIn(response: HttpResponse, text: string, taskUrl: string): Promise<FeedReading> {
    if (!hooks.parse) return feedRecords(text, response.url, config.maxBodySize);
    const parsed = await runParseHook(config, { ...response, text }, taskUrl);
    return { records: recordsOf(Array.isArray(parsed) ? parsed : [parsed]) };
  }

  async function read(
    task: TaskSpec<FeedData>,
    response: HttpResponse,
    walk: Walk,
    { last }: ReadContext,
  ): Promise<Reading<FeedData, FeedEvidence>> {
    if (response.status >= 300) throw refusalOf(response, task.depth);
    if (response.status === 204) return readPage(task, { records: [] }, walk, last);
    const { encoding, guessed } = config.encoding ? { encoding: config.encoding } : await feedEncoding(response);
    const text = decodeText(response.body, encoding);
    const entries = await entriesIn(response, text, task.url);
    const link = paginate ? nextLink(text, response.url) : undefined;
    // A last page often names itself as the next.
    const next = link === response.url || link === task.url ? undefined : link;
    const reading = readPage(task, { ...entries, next }, walk, last);
    return guessed || lostBytes(text, response.body, encoding) ? { ...reading, counts: { unreadable: 1 } } : reading;
  }

  return {
    traits: {
      origins: [new URL(url).origin],
      lasting: true,
      rulesDigest: VERSION,
      rereadMs: reconcile,
      asks: { fixed: paginate ? url : [url, 'first page'] },
    },
    // `--accept` must read every page, and a 304 would lead to none. Giving the task other `data` keeps it from sending
    // a validator.
    open: (walk) => [
      { identity: url, url, depth: 0, data: walk.accepts ? { previous: '', idle: 0, earlier: [] } : undefined },
    ],
    request: (task) => ({ url: task.url, method: 'GET', headers: { accept: headers.accept ?? ACCEPT } }),
    read,
    review: (walk, evidence) => reviewFeed(keyDigest(key), cursorOf(walk, keyDigest(key)), evidence),
  };
}

function refusalOf(response: HttpResponse, depth: number): Failure {
  const failure = statusFailure(response);
  if (depth === 0 || failure.kind !== 'fatal') return failure;
  const advice = "the feed's next link leads here; set `paginate: false` to read the first page alone";
  return new Failure('fatal', `${failure.message} (${advice})`);
}
