// What a worker keeps in memory for each source: the compiled config, its digests, and caches.

import { LRUCache } from 'lru-cache';
import { digest } from '../../base/digest.js';
import type { Priority, Redactor } from '../../base/options/source-options.js';
import { recordWriter } from '../../base/records/fingerprint.js';
import { keyReader } from '../../base/records/identify.js';
import type { RateClient } from '../../net/hosts/pace.js';
import { shardFolders } from '../../output/shard-folder.js';
import type { SourceConfig } from '../../sources/registry.js';
import { createSource } from '../../sources/registry.js';
import type { Source } from '../../sources/source.js';
import type { RequestDigest } from '../state/head.js';
import { RANK } from './hosts.js';
import { requestDigest } from './request-digest.js';

const KNOWN_TASKS = 50_000;
const KNOWN_HOSTS = 10_000;

/** It uses `maxSize` and so grows as it fills. With `max`, even the smallest walk would allocate all of it. */
function cacheOf(entries: number): LRUCache<string, number> {
  return new LRUCache({ maxSize: entries, sizeCalculation: () => 1 });
}

export interface SourceRuntime {
  name: string;
  options: SourceConfig;
  source: Source;
  keyOf: ReturnType<typeof keyReader>;
  writeRecord: ReturnType<typeof recordWriter>;
  folderOf: ReturnType<typeof shardFolders>;
  /** Digest of the config that decides what a page gives. A source without one has no page cache. */
  pageRulesDigest: string | undefined;
  /** Digest of the config that decides which pages are in scope. If it changes, an unfinished walk restarts. */
  scopeDigest: string;
  request: RequestDigest;
  /** Whether another version of the code and config may be working the same runs. */
  canaries: boolean;
  /** The depth of each task that this worker knows the walk to have, by identity. */
  knownIn(walk: number): LRUCache<string, number>;
  /** What robots.txt asks for, in milliseconds, by host. */
  crawlDelays: LRUCache<string, number>;
  /** The last run whose backlog this worker has warned of. */
  backlogWarningRun?: string;
  /** The last run that this worker has said it leaves alone. */
  outdatedWarningRun?: string;
}

export async function loadSource(
  options: SourceConfig,
  redactor: Redactor,
  { canaries = false } = {},
): Promise<SourceRuntime> {
  const source = await createSource(options);
  const { name, key, ignore, shards, timeZone } = options;
  const request = requestDigest(source, options, redactor);
  let known = { walk: 0, tasks: cacheOf(KNOWN_TASKS) };
  return {
    name,
    options,
    source,
    keyOf: keyReader(key, options.type === 'api' && options.format === 'csv'),
    writeRecord: recordWriter(ignore),
    folderOf: shardFolders(shards.by, timeZone),
    pageRulesDigest:
      source.traits.rulesDigest &&
      digest(
        // With `archive` switched on, a page that would answer 304 is fetched in full once more.
        JSON.stringify([source.traits.rulesDigest, options.archive, options.encoding, key, ignore, request]),
      ).slice(0, 10),
    scopeDigest: [source.traits.scopeDigest, canaries ? undefined : source.traits.extractionDigest].join(''),
    request,
    canaries,
    knownIn(walk) {
      if (known.walk !== walk) known = { walk, tasks: cacheOf(KNOWN_TASKS) };
      return known.tasks;
    },
    crawlDelays: cacheOf(KNOWN_HOSTS),
  };
}

export function rateClientFor(
  { name, options, crawlDelays }: SourceRuntime,
  host: string,
  priority: Priority,
): RateClient {
  const delay = crawlDelays.get(host);
  const limit = delay ? { rate: Math.min(options.rate, 1000 / delay), burst: 1 } : options;
  return { source: name, rate: limit.rate, burst: limit.burst, rank: RANK[priority] };
}
