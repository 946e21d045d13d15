// Finds a site's sitemaps, through the config, robots.txt or a guess, and turns their entries into tasks.

import { isGone, statusFailure } from '../../base/failures.js';
import type { HttpResponse, ResponseHead } from '../../base/http.js';
import { MAX_URL_LENGTH } from '../../base/url-limits.js';
import { NotASitemap, readSitemap } from '../../formats/sitemap.js';
import { robotsText, sitemapsOf } from '../../net/hosts/robots-rules.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import { isGzip } from '../../net/wire/decompress.js';
import type { LastReading, Reading } from '../source.js';
import { sentUrl } from './normalise-url.js';
import type { SiteOptions } from './schema.js';
import { isHttp, type Scope } from './scope.js';
import { type Counts, count, type SiteData, type SiteTask } from './task.js';

/** The protocol allows 50,000, and sites overshoot it. */
const MAX_ENTRIES = 200_000;
/** The protocol forbids an index that lists another index, but sites have them. */
const MAX_LEVELS = 5;
const LONGEST_TIME = 40;
/** A task's summary has room for this many characters of the origin that `--accept` allowed. */
const ACCEPTED_ORIGIN_CHARS = 24;

/**
 * The task for a sitemap or robots.txt. Its identity differs from that of a page at the same URL, and includes the
 * origins that it carries, since those decide which entries are in scope.
 */
function fileTask(url: URL, data: SiteData): SiteTask {
  const sent = sentUrl(url);
  const identity = `sitemap ${sent} ${data.origin ?? ''} ${data.formerOrigin ?? ''}`.trimEnd();
  return { identity, url: sent, depth: 0, data };
}

/** The tasks that lead to the sitemaps of `sites`. With `origin`, their pages there are in scope too. */
export function sitemapTasks(sitemaps: SiteOptions['sitemaps'], sites: readonly string[], origin?: string): SiteTask[] {
  const scope = origin ? { origin } : undefined;
  if (sitemaps === true)
    return sites.map((site) => fileTask(new URL('/robots.txt', site), { kind: 'robots', ...scope }));
  return (sitemaps || []).map((url) => fileTask(new URL(url), { kind: 'sitemap', ...scope }));
}

export function readRobots(task: SiteTask, response: HttpResponse, context: SitemapContext): Reading<SiteData> {
  const { scope, last, accepts } = context;
  const { status } = response;
  if (status >= 500 || status === 408) throw statusFailure(response);
  const answered = new URL(response.url);
  // If robots.txt moved to https or www, so will the start URL. Taking the new origin now saves reading each sitemap
  // once for each origin.
  const origin = task.data?.origin ?? (scope.isAlias(answered) ? answered.origin : undefined);
  const data = { level: 1, ...(origin && { origin }) };
  const named = sitemapsOf(robotsText(response.body)).flatMap((text) => URL.parse(text, response.url) ?? []);
  const tasks = named.filter(isHttp).map((url) => fileTask(url, { ...data, kind: 'sitemap' }));
  const summary = { records: 0, links: tasks.length };
  if (tasks.length > 0) return { records: [], tasks, summary };
  const guess = new URL('/sitemap.xml', origin ?? task.url);
  // The old summary stays until `--accept`. That run must read this file, so the result is not cached for a 304.
  return last?.links && !accepts
    ? { records: [], tasks: [fileTask(guess, { ...data, kind: 'guess', replacesNamed: true })], uncacheable: true }
    : { records: [], tasks: [fileTask(guess, { ...data, kind: 'guess' })], summary };
}

/** What a sitemap's reading is compared with. */
export interface SitemapContext {
  scope: Scope;
  last: LastReading | undefined;
  accepts: boolean | undefined;
}

export function readSitemapTask(task: SiteTask, response: HttpResponse, context: SitemapContext): Reading<SiteData> {
  const { kind, level = 0, replacesNamed } = task.data ?? {};
  const { status } = response;
  const absent = (): Reading<SiteData> => {
    const nothing = { records: [], tasks: [], counts: { noSitemap: 1 } };
    return (context.last?.links || replacesNamed) && !context.accepts
      ? { ...nothing, doubt: { kind: 'sitemap-gone', facts: { url: task.url, status, replacesNamed } } }
      : { ...nothing, summary: { records: 0, links: 0 } };
  };
  if (status >= 300) {
    const failure = statusFailure(response);
    if (kind === 'guess' ? failure.kind === 'fatal' : level > 0 && isGone(status)) return absent();
    throw failure;
  }
  try {
    return listed(task, response, context);
  } catch (error) {
    // Many sites answer any path with their home page.
    if (kind === 'guess' && error instanceof NotASitemap) return absent();
    throw error;
  }
}

/** Whether a start URL's answer is worth downloading to see if it is a sitemap. */
export function mayBeSitemap(url: string, head: ResponseHead): boolean {
  return /[/+]xml$|gzip$|^text\/plain$/.test(contentTypeOf(head).type ?? '') || /\.(xml|gz|txt)(\?|$)/i.test(url);
}

/**
 * Reads a start URL as a sitemap, or gives nothing if it is not one. What looks like HTML counts only if its root
 * element is a sitemap's, whatever its content type.
 */
export function readStartSitemap(
  task: SiteTask,
  response: HttpResponse,
  context: SitemapContext,
): Reading<SiteData> | undefined {
  const start = response.body.toString('utf8', 0, 1024).trimStart();
  const looksLikeOne = isHtml(contentTypeOf(response), response.body)
    ? /<(\w+:)?(urlset|sitemapindex)[\s>]/i.test(start)
    : isGzip(response.body) || /^(<|https?:)/i.test(start);
  try {
    return looksLikeOne ? listed(task, response, context) : undefined;
  } catch (error) {
    if (error instanceof NotASitemap) return undefined;
    throw error;
  }
}

/** If the stray entry redirects into scope, its sitemap is read again, for the entries on that origin. */
export function readStray(task: SiteTask, response: HttpResponse, context: SitemapContext): Reading<SiteData> {
  const { scope, last, accepts } = context;
  const { sitemap = task.url, ...data } = task.data ?? {};
  const { origin } = new URL(task.url);
  if (scope.mayPass(new URL(response.url), data.origin))
    return { records: [], tasks: [fileTask(new URL(sitemap), { ...data, kind: 'sitemap', formerOrigin: origin })] };
  return accepts || last?.text === origin.slice(-ACCEPTED_ORIGIN_CHARS)
    ? { records: [], tasks: [], summary: { records: 0, links: 0, text: origin.slice(-ACCEPTED_ORIGIN_CHARS) } }
    : { records: [], tasks: [], doubt: { kind: 'sitemap-elsewhere', facts: { url: sitemap, origin } } };
}

/** A listed page has depth 0, as a start URL does: `maxDepth` counts links. */
function listed(task: SiteTask, response: HttpResponse, { scope, last, accepts }: SitemapContext): Reading<SiteData> {
  const { level = 0, formerOrigin } = task.data ?? {};
  const answered = new URL(response.url);
  // The origin of a sitemap that the config names is in scope. That of one which robots.txt names is not.
  const origin = task.data?.origin ?? (level === 0 && !scope.hasOrigin(answered) ? answered.origin : undefined);
  const inherited = origin ? { origin } : undefined;
  const tasks = new Map<string, SiteTask>();
  const counts: Counts = { sitemaps: 1 };
  let unreadable = 0;
  let stray: URL | undefined;
  let isOnSite = false;
  const cutOff = (): void => {
    count(counts, 'cutOff');
    count(counts, 'beyondLimits');
  };

  readSitemap(response, ({ kind, location, modified }) => {
    if (location.length > MAX_URL_LENGTH) count(counts, 'longLinks');
    if (location.length > MAX_URL_LENGTH || tasks.size >= MAX_ENTRIES) return cutOff();
    const url = location ? URL.parse(location, response.url) : null;
    if (!url) return void unreadable++;
    const isFormer = url.origin === formerOrigin;
    isOnSite ||= url.origin === origin || scope.hasOrigin(url);
    if (!(kind === 'page' ? scope.includes(url, isFormer ? formerOrigin : origin) : isHttp(url))) {
      if (scope.includes(url, url.origin)) stray ??= url;
      return count(counts, 'outOfScope');
    }
    if (kind === 'sitemap' && level >= MAX_LEVELS) return cutOff();
    const found =
      kind === 'page'
        ? scope.task(url, 0, isFormer ? { ...inherited, formerOrigin } : inherited)
        : fileTask(url, { ...inherited, kind: 'sitemap', level: level + 1 });
    // A copy, since a slice of the file would keep the text around it in memory.
    if (modified && modified.length <= LONGEST_TIME) found.modified = Buffer.from(modified).toString();
    if (!tasks.has(found.identity)) tasks.set(found.identity, found);
  });

  if (stray && !isOnSite && tasks.size === 0) {
    const data: SiteData = { ...inherited, kind: 'stray', level, sitemap: task.url };
    tasks.set('stray', { identity: `stray ${task.url}`, url: sentUrl(stray), depth: 0, data });
  }
  const reading = { records: [], tasks: [...tasks.values()], counts };
  // A sitemap has no text to keep in its summary, so `text` holds how many unreadable entries were accepted.
  if (unreadable > (Number(last?.text) || 0) && !accepts)
    return { ...reading, doubt: { kind: 'sitemap-unreadable', facts: { url: task.url, entries: unreadable } } };
  return { ...reading, summary: { records: 0, links: tasks.size, text: unreadable ? `${unreadable}` : undefined } };
}
