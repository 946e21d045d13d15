import type { HttpResponse } from '../../http/exchange.js';
import { isGone, statusFailure } from '../../http/failures.js';
import { robotsText, sitemapsOf } from '../../http/robots-rules.js';
import type { Reading } from '../source.js';
import { sentUrl } from './identity.js';
import type { SiteOptions } from './schema.js';
import { isHttp, type Scope } from './scope.js';
import { NotASitemap, readSitemap } from './sitemap-entries.js';
import { type Counts, count, type SiteData, type SiteTask } from './task.js';
import { MAX_URL_LENGTH } from './traps.js';

/** The protocol allows 50,000, and sites overshoot it. */
const MAX_ENTRIES = 200_000;
/** An index may not list another, and sites do that too. */
const MAX_LEVELS = 5;
const LONGEST_TIME = 40;

/** Such a task is not the page of the same URL, and what it gives depends on the scope that it carries. */
function fileTask(url: URL, data: SiteData): SiteTask {
  const sent = sentUrl(url);
  return { identity: `sitemap ${sent} ${data.origin ?? ''}`.trimEnd(), url: sent, depth: 0, data };
}

/** The tasks that lead to the sitemaps of `sites`. With `origin`, their pages there are in scope too. */
export function sitemapTasks(sitemaps: SiteOptions['sitemaps'], sites: readonly string[], origin?: string): SiteTask[] {
  const scope = origin ? { origin } : undefined;
  if (sitemaps === true)
    return sites.map((site) => fileTask(new URL('/robots.txt', site), { kind: 'robots', ...scope }));
  return (sitemaps || []).map((url) => fileTask(new URL(url), { kind: 'sitemap', ...scope }));
}

export function readRobots(task: SiteTask, response: HttpResponse, scope: Scope): Reading<SiteData> {
  const { status } = response;
  if (status >= 500 || status === 408) throw statusFailure(response);
  const answered = new URL(response.url);
  // A move to https or www is the start URL's too. Taking it up now saves reading each sitemap for both origins.
  const origin = task.data?.origin ?? (scope.isAlias(answered) ? answered.origin : undefined);
  const data = { level: 1, ...(origin && { origin }) };
  const named = sitemapsOf(robotsText(response.body)).flatMap((text) => URL.parse(text, response.url) ?? []);
  const tasks = named.filter(isHttp).map((url) => fileTask(url, { ...data, kind: 'sitemap' }));
  if (tasks.length === 0) tasks.push(fileTask(new URL('/sitemap.xml', origin ?? task.url), { ...data, kind: 'guess' }));
  return { records: [], tasks };
}

export function readSitemapTask(task: SiteTask, response: HttpResponse, scope: Scope): Reading<SiteData> {
  const { kind, level = 0 } = task.data ?? {};
  const absent = { records: [], tasks: [], counts: { noSitemap: 1 } };
  if (response.status >= 300) {
    const failure = statusFailure(response);
    if (kind === 'guess' ? failure.kind === 'fatal' : level > 0 && isGone(response.status)) return absent;
    throw failure;
  }
  try {
    return listed(task, response, scope);
  } catch (error) {
    // Many sites answer any path with their home page.
    if (kind === 'guess' && error instanceof NotASitemap) return absent;
    throw error;
  }
}

/** A listed page has depth 0, as a start URL does: `maxDepth` counts links. */
function listed(task: SiteTask, response: HttpResponse, scope: Scope): Reading<SiteData> {
  const { level = 0 } = task.data ?? {};
  const answered = new URL(response.url);
  // The config vouches for the origin of a sitemap that it names, and robots.txt does not.
  const origin = task.data?.origin ?? (level === 0 && !scope.hasOrigin(answered) ? answered.origin : undefined);
  const inherited = origin ? { origin } : undefined;
  const tasks = new Map<string, SiteTask>();
  const counts: Counts = { sitemaps: 1 };

  readSitemap(response, ({ kind, location, modified }) => {
    if (location.length > MAX_URL_LENGTH) count(counts, 'longLinks');
    if (location.length > MAX_URL_LENGTH || tasks.size >= MAX_ENTRIES) return count(counts, 'cutOff');
    const url = URL.parse(location, response.url);
    if (!url || !(kind === 'page' ? scope.includes(url, origin) : isHttp(url))) return count(counts, 'outOfScope');
    if (kind === 'sitemap' && level >= MAX_LEVELS) return count(counts, 'cutOff');
    const found =
      kind === 'page'
        ? scope.task(url, 0, inherited)
        : fileTask(url, { ...inherited, kind: 'sitemap', level: level + 1 });
    // A copy, since a slice of the file would keep the text around it in memory.
    if (modified && modified.length <= LONGEST_TIME) found.modified = Buffer.from(modified).toString();
    if (!tasks.has(found.identity)) tasks.set(found.identity, found);
  });
  return { records: [], tasks: [...tasks.values()], counts };
}
