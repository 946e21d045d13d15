// `follow.canonical`: a page that names another as canonical gives that page's record, as if it had redirected there.
//
// Sites often name the wrong page, so the claim is checked and never just believed. The named page is fetched within
// the same task, and if it cannot stand for this one, this page keeps its own record. The outcome thus depends on
// neither the order of the walk nor on whether the walk reaches the named page.
import { Failure, Skipped } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { FailureWithTasks, type ReadContext, type Reading, type Source, type Walk } from '../source.js';
import { hasSameWords, isMostlyIn } from './same-record.js';
import { type SiteOptions, startUrls } from './schema.js';
import type { Scope } from './scope.js';
import type { SiteData, SiteTask } from './task.js';

/** A longer chain is taken for a mistake. */
const MAX_HOPS = 5;
/** The site's root or a language's, such as `/`, `/en-gb/` or `/index.html`. */
const HOME_PATH = /^(\/[a-z]{2}([-_][a-z]{2,4})?)?(\/((index|default|home)(\.\w+)?)?)?$/i;
const IN_LINK_HEADER = /<([^<>]{1,4096})>[^<>]{0,200}?;\s*rel="?canonical\b/i;

interface Page {
  identity: string;
  record: SourceRecord;
  reading: Reading<SiteData>;
  /** The other page in scope that it names. */
  names: URL | undefined;
}

export function withCanonical(source: Source<SiteData>, { start }: SiteOptions, scope: Scope): Source<SiteData> {
  const starts = new Set(startUrls(start).map((url) => scope.identity(new URL(url))));

  /** Only a page that is one record can be another's copy. The pages of a list often all name the first. */
  function pageOf(task: SiteTask, response: HttpResponse, reading: Reading<SiteData>): Page | undefined {
    const { owner: identity, records, canonical, doubt } = reading;
    const [record] = records;
    if (!identity || !record || records.length > 1 || record.key !== identity || doubt) return undefined;
    // The answer to a form often names the form's own page.
    if (task.data?.form !== undefined) return undefined;
    const href = canonical ?? IN_LINK_HEADER.exec(response.headers.link ?? '')?.[1];
    const url = href === undefined ? null : URL.parse(href, response.url);
    const origin = task.data?.kind === 'start' ? new URL(response.url).origin : task.data?.origin;
    const isOther = url && scope.includes(url, origin) && scope.identity(url) !== identity;
    return { identity, record, reading, names: isOther ? url : undefined };
  }

  /** Gives nothing if the page is gone, banned or no record. A passing fault throws, or the key would come and go. */
  async function visit(from: SiteTask, url: URL, walk: Walk, context: ReadContext): Promise<Page | undefined> {
    const task = scope.task(url, from.depth, scope.hasOrigin(url) ? undefined : { origin: url.origin });
    try {
      const response = await context.fetch(source.request(task, walk));
      return pageOf(task, response, await source.read(task, response, walk, { ...context, last: undefined }));
    } catch (error) {
      const isLasting = error instanceof Failure && error.kind !== 'network' && error.kind !== 'server';
      if (isLasting || error instanceof Skipped) return undefined;
      throw error;
    }
  }

  /** A template that names the home page on every page is a common mistake, so only a true copy of it counts. */
  function standsFor(named: Page, copy: Page): boolean {
    const { pathname, search } = new URL(named.identity);
    const isHome = starts.has(named.identity) || (search === '' && HOME_PATH.test(pathname));
    return (isHome ? hasSameWords : isMostlyIn)(copy.record.value, named.record.value);
  }

  async function endOfChain(first: Page, next: (url: URL) => Promise<Page | undefined>): Promise<Page> {
    const chain = [first];
    const indexOf = (identity: string): number => chain.findIndex((page) => page.identity === identity);
    for (let page = first; ; ) {
      if (page.names === undefined) return page;
      if (chain.length > MAX_HOPS) return first;
      const named = chain[indexOf(scope.identity(page.names))] ?? (await next(page.names));
      if (named === undefined || !standsFor(named, page)) return page;
      // Each page of a loop must choose the same one, wherever it entered.
      const loop = indexOf(named.identity);
      if (loop >= 0) return chain.slice(loop).reduce((a, b) => (b.identity < a.identity ? b : a));
      chain.push(named);
      page = named;
    }
  }

  return {
    ...source,
    async read(task, response, walk, context) {
      const reading = await source.read(task, response, walk, context);
      const page = pageOf(task, response, reading);
      if (page?.names === undefined) return reading;
      const end = await endOfChain(page, (url) => visit(task, url, walk, context)).catch((error: unknown) => {
        if (!(error instanceof Failure) || error.constructor !== Failure) throw error;
        const failure = new Failure(error.kind, `Its canonical page, ${page.names}, failed: ${error.message}`);
        throw new FailureWithTasks(failure, reading.tasks);
      });
      if (end === page) return { ...reading, counts: { ...reading.counts, canonicalIgnored: 1 } };
      return {
        ...reading,
        records: [end.record],
        owner: end.identity,
        tasks: reading.tasks.concat(end.reading.tasks),
        counts: { ...reading.counts, canonicalCopies: 1 },
      };
    },
  };
}
