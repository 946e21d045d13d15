// Old and new code share every run, task and cursor during a canary, so there is much that they must agree on.

import { digest } from '../../../shared/base/digest.js';
import { UsageError } from '../../../shared/base/errors.js';
import { canonicalJson } from '../../../shared/base/records/fingerprint.js';
import { toJson } from '../../../shared/base/records/json.js';
import { isMapping, type Mapping, valueAt } from '../../../shared/base/tree.js';
import type { Config } from '../../../shared/config/config.js';
import { draftConfig } from '../../../shared/config/draft.js';
import type { ConfigFile } from '../../../shared/config/load.js';
import type { SourceConfig } from '../../../shared/sources/registry.js';
import { createSource } from '../../../shared/sources/registry.js';
import { STORE_FORMAT } from '../../../shared/store/backends/format.js';

type Digests = Record<string, string>;

/** A digest of each setting that a canary may not change. */
export interface Terms {
  /** The store's format. Release 0.1.0 gave none. */
  format?: number;
  aws: Digests;
  sources: Record<string, Digests>;
  /** Each as written. Two settings for one table would refuse each other's loads. */
  destinations?: Digests;
}

/** Keys that a canary may change, since each affects one request or record at a time. All other keys must agree. */
const MAY_DIFFER = new Set([
  ...['extract', 'fromParent', 'transform', 'hooks', 'hookTimeout', 'responses', 'archive'],
  ...['auth', 'tls', 'headers', 'cookies', 'proxies', 'robots'],
  ...['rate', 'burst', 'concurrency', 'timeout', 'maxBodySize', 'retry', 'budget', 'backlog', 'health'],
]);

/** What a fetcher needs of the rest of the stack, which stays as it is until a promotion. */
const SHARED_AWS = ['kmsKey', 'vpc', 'permissionsBoundary', 'events', 'eventBus', 'monitoring', 'qualifier'] as const;

function digests(settings: Mapping): Digests {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [key, digest(canonicalJson(toJson(value)))]));
}

/**
 * As written, so that no secret goes into a digest, and a default that a later release adds changes nothing. What
 * identifies a row or a host is taken as resolved, since a variable may stand for it.
 */
async function sourceTerms(written: unknown, source: SourceConfig): Promise<Digests> {
  const fixed = Object.entries(isMapping(written) ? written : {}).filter(([key]) => !MAY_DIFFER.has(key));
  const { origins } = (await createSource(source)).traits;
  const resolved = { key: source.key, ignore: [...source.ignore].sort(), origins: [...origins].sort() };
  return digests({ ...Object.fromEntries(fixed), ...resolved });
}

export async function termsOf({ file, raw }: ConfigFile, config: Config): Promise<Terms> {
  const { tree } = draftConfig(raw, file);
  const sources: Terms['sources'] = {};
  for (const [name, source] of Object.entries(config.sources)) {
    sources[name] = await sourceTerms(valueAt(tree, ['sources', name]), source);
  }
  return {
    format: STORE_FORMAT,
    aws: digests(Object.fromEntries(SHARED_AWS.map((key) => [key, config.aws[key]]))),
    sources,
    ...(isMapping(tree.destinations) && { destinations: digests(tree.destinations) }),
  };
}

const keysOf = (...objects: object[]): string[] => [...new Set(objects.flatMap((object) => Object.keys(object)))];

const differing = (stable: Digests, candidate: Digests): string[] =>
  keysOf(stable, candidate).filter((key) => stable[key] !== candidate[key]);

function sourceChanges(name: string, stable: Terms['sources'], candidate: Terms['sources']): string[] {
  if (!Object.hasOwn(stable, name)) return [`sources.${name} is new`];
  if (!Object.hasOwn(candidate, name)) return [`sources.${name} is removed`];
  return differing(stable[name] ?? {}, candidate[name] ?? {}).map((key) =>
    key === 'origins' ? `sources.${name} is fetched from another host` : `sources.${name}.${key} has changed`,
  );
}

export function refuseOtherTerms(stable: Terms, candidate: Terms): void {
  const changes = [
    ...(stable.format === candidate.format ? [] : ['the two releases of Weir write different store formats']),
    ...differing(stable.aws, candidate.aws).map((key) => `aws.${key} has changed`),
    ...differing(stable.destinations ?? {}, candidate.destinations ?? {}).map(
      (name) => `destinations.${name} has changed`,
    ),
    ...keysOf(stable.sources, candidate.sources).flatMap((name) =>
      sourceChanges(name, stable.sources, candidate.sources),
    ),
  ];
  if (changes.length === 0) return;
  throw new UsageError(
    `A canary shares its runs with the stable code, and the two would disagree:\n  ${changes.join('\n  ')}\n` +
      'Deploy these changes without --canary first.',
  );
}
