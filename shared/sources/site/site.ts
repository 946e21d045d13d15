// The `site` source. Its tasks are pages, which `pages.ts` reads, and the sitemaps and robots.txt that lead to them.

import { createHash } from 'node:crypto';
import type { Doubt } from '../../base/doubts/doubt.js';
import type { ResponseHead } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { VERSION } from '../../base/version.js';
import { MAX_SITEMAP_BYTES } from '../../formats/sitemap.js';
import type { Source } from '../source.js';
import { wallFailure } from '../wall-failure.js';
import { sitePages } from './pages.js';
import { stubTarget } from './refresh-stub.js';
import { type ReadPage, renderedPages } from './render/rendered-pages.js';
import { hasKeylessRecords, type SiteOptions } from './schema.js';
import { siteScope } from './scope.js';
import { readRobots, readSitemapTask, readStray, sitemapTasks } from './sitemaps.js';
import { startTask, withForm } from './starts.js';
import type { SiteData, SiteTask } from './task.js';
import { challenge } from './walls/walls.js';

const ACCEPT_PAGES = 'text/html,application/xhtml+xml,*/*;q=0.8';

export function siteSource(config: SourceOptions & SiteOptions): Source<SiteData> {
  const { start, sitemaps } = config;
  const follow = config.follow || undefined;
  const scope = siteScope(config);
  const pages = sitePages(config, scope);
  const readServed: ReadPage = (task, response, walk, { last }) => pages.read(task, response, walk, last);
  const readPage = config.render ? renderedPages(config, config.render, scope, pages, readServed) : readServed;
  const starts = new Set(start.map((page) => startTask(scope, page).identity));
  // A hook may send a request anywhere, so the final URL would not show that a redirect had ended out of scope.
  const mayFollow = config.hooks.request ? scope.includes : scope.mayPass;
  const challengeIn = ({ url }: SiteTask, head: ResponseHead): Doubt | undefined =>
    config.blocked ? challenge({ asked: new URL(url), head }) : undefined;

  return {
    traits: {
      origins: scope.origins,
      hostnames: scope.hostnames,
      lasting: true,
      renders: config.render ? true : undefined,
      maxDepth: follow?.maxDepth,
      maxPages: follow?.maxPages,
      order: follow?.order,
      rereadMs: config.reconcile,
      onlyAdded: start.length === 0 && !(Array.isArray(sitemaps) && sitemaps.length > 0),
      keyless: hasKeylessRecords(config),
      rulesDigest: rulesDigestOf(config),
      scopeDigest: scopeDigestOf(config),
      extractionDigest: JSON.stringify([config.extract, config.robots, config.markdown]),
    },

    *open() {
      for (const page of start) yield startTask(scope, page);
      yield* sitemapTasks(sitemaps, scope.origins);
    },

    pages: {
      // A start URL stays one when it is added by hand, or it would escape the check that it still leads somewhere.
      added: (url) =>
        scope.task(new URL(url), 0, { kind: starts.has(scope.identity(new URL(url))) ? 'start' : 'added' }),
      linked(url, { depth, data }) {
        const origin = data?.origin;
        const task = scope.task(url, depth + 1, origin ? { origin } : undefined);
        return { task, isInScope: scope.includes(url, origin) };
      },
      wasAdded: (data) => data?.kind === 'added',
      // A banned detail's card is still on its list, so its record is not gone.
      isDispensable: ({ data }) => data?.kind !== 'start' && data?.kind !== 'sitemap' && data?.kind !== 'detail',
      details: pages.details,
    },

    request(task) {
      const { url } = task;
      if (!isPage(task))
        return {
          url,
          method: 'GET',
          headers: {},
          maxBodySize: MAX_SITEMAP_BYTES,
          wantsBody: (head) => isSuccess(head) && task.data?.kind !== 'stray',
        };
      const headers: Record<string, string> = config.headers.accept ? {} : { accept: ACCEPT_PAGES };
      const sent = config.render ? url.replace(/#.*/s, '') : url;
      return withForm({ url: sent, method: 'GET', headers, wantsBody: (head) => pages.wantsBody(task, head) }, task);
    },

    responses: {
      // Only a link's redirects must stay in scope. A URL that the user or a robots.txt named may have moved anywhere.
      follows: ({ data }, url) => data?.kind !== undefined || mayFollow(new URL(url), data?.origin),
      inspects: pages.inspects,
      redirectIn: (task, response) =>
        isPage(task) && !challengeIn(task, response) ? stubTarget(response, scope, config.encoding) : undefined,
    },

    async read(task, response, walk, given) {
      // A server answers a POST that has a validator with 412.
      if (task.data?.form !== undefined) return { ...(await readPage(task, response, walk, given)), uncacheable: true };
      if (isPage(task)) return readPage(task, response, walk, given);
      const context = { scope, last: given.last, accepts: walk.accepts };
      if (task.data?.kind === 'stray') return readStray(task, response, context);
      const doubt = challengeIn(task, response);
      if (doubt) throw wallFailure(doubt, config.name);
      return task.data?.kind === 'robots'
        ? readRobots(task, response, context)
        : readSitemapTask(task, response, context);
    },
  };
}

function isPage({ data }: SiteTask): boolean {
  return (
    data?.kind === undefined ||
    data.kind === 'start' ||
    data.kind === 'added' ||
    data.kind === 'detail' ||
    data.kind === 'enqueued'
  );
}

function isSuccess({ status }: ResponseHead): boolean {
  return status < 300;
}

function scopeDigestOf({ start, sitemaps, follow, key }: SourceOptions & SiteOptions): string {
  return JSON.stringify([start, sitemaps, follow && { ...follow, maxPages: undefined }, key]);
}

/** A digest of all that decides what a page gives. It includes Weir's version, since a release may read pages differently. */
function rulesDigestOf(config: SourceOptions & SiteOptions): string {
  const { start, sitemaps, follow, extract, robots, timeZone, headers } = config;
  const { maxPages: _maxPages, ...following } = follow || {};
  const parts = [
    VERSION,
    start,
    sitemaps,
    following,
    Boolean(config.deletes),
    extract,
    config.markdown,
    config.blocked,
    robots,
    timeZone,
    headers['user-agent'],
    ...(config.render ? [config.render.mode] : []),
    ...(config.documents ? ['documents'] : []),
  ];
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 16);
}
