// Reads one page of a site: decodes and parses it, refuses a wall, and gives its records and the links to follow.

import { withFields } from '../../base/collections.js';
import { decodeText, lostBytes } from '../../base/decode-text.js';
import { Failure, isGone, Skipped, statusFailure } from '../../base/failures.js';
import type { HttpResponse, ResponseHead } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { type PageContent, type PageReader, pageReader, type Rule } from '../../formats/html/page.js';
import { declaredEncoding } from '../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';
import { FailureWithTasks, type LastReading, type Reading, type Walk } from '../source.js';
import { decodeMark, encodeMark, markOf } from '../text-mark.js';
import { wallFailure } from '../wall-failure.js';
import { type Details, siteDetails } from './details.js';
import { linkFollower } from './page-links.js';
import { pageRecords } from './page-records.js';
import type { SiteOptions } from './schema.js';
import { isHttp, type Scope } from './scope.js';
import { mayBeSitemap, readStartSitemap, sitemapTasks } from './sitemaps.js';
import { pageIdentity } from './starts.js';
import { type Counts, count, type SiteData, type SiteTask } from './task.js';
import { leadsNowhere, replacementOf, rulesFoundData } from './walls/compare.js';
import { isShell } from './walls/shell.js';
import { type Answer, gaveSomething, wallGuard } from './walls/walls.js';

export interface Pages {
  readonly details: Details | undefined;
  wantsBody(task: SiteTask, head: ResponseHead): boolean;
  /** Whether to fetch the target of a redirect out of scope, which may be a sign-in page. Throws if its URL shows a wall. */
  inspects(task: SiteTask, target: string, last: LastReading | undefined): boolean;
  /** Parses an HTML response with the rules for its URL, and judges nothing. `read` does not parse it again. */
  peek(task: SiteTask, response: HttpResponse): Promise<PageContent>;
  read(task: SiteTask, response: HttpResponse, walk: Walk, last?: LastReading): Promise<Reading<SiteData>>;
}

type Decoded = { text: string; encoding: string };
type Examined = Answer & Decoded;

const MEDIA = /^(image|audio|video|font)\//;
const SELF_CLOSED = /<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)\b)([\w:-]+)(\s[^<>]*)?\/>/g;

export function sitePages(config: SourceOptions & SiteOptions, scope: Scope): Pages {
  const { name, blocked, follow, hooks, sitemaps, timeZone } = config;
  const records = pageRecords(config);
  const details = siteDetails(config, scope, records);
  const followLinks = linkFollower(config, scope);
  const refuseWalls = wallGuard(config);
  const links = follow && (follow.selector ?? true);
  const sought = (blocked || []).flatMap(({ css }) => css ?? []);
  const judgesErrorPages = (blocked || []).some(({ css, contains }) => css ?? contains);
  let reader: Promise<PageReader> | undefined;
  const peeked = new WeakMap<HttpResponse, PageContent>();

  const isHookable = (head: ResponseHead): boolean =>
    hooks.parse !== undefined && !MEDIA.test(contentTypeOf(head).type ?? '');

  const rulesAt = ({ pathname, search, hash }: URL, data: SiteData | undefined): Rule[] =>
    records.rulesFor(pathname + search + hash, data);

  function decode(response: HttpResponse): Decoded {
    const encoding = config.encoding ?? declaredEncoding(response);
    return { text: decodeText(response.body, encoding), encoding };
  }

  async function parse(
    response: HttpResponse,
    { text, encoding }: Decoded,
    rules: readonly Rule[],
  ): Promise<PageContent> {
    reader ??= pageReader({ rules: records.rules, links, timeZone, sought, markdown: config.markdown });
    // To an HTML parser, XHTML's <script/> would swallow the rest of the page.
    const isXhtml = contentTypeOf(response).type === 'application/xhtml+xml';
    const html = isXhtml ? text.replace(SELF_CLOSED, '<$1$2></$1>') : text;
    return (await reader)({ html, url: response.url, encoding, mayHoldNul: response.body.includes(0) }, rules);
  }

  /** Decodes and parses a response, and throws if the response alone shows it to be a wall. */
  async function examine(answer: Answer, response: HttpResponse, rules: readonly Rule[]): Promise<Examined> {
    const contentType = contentTypeOf(response);
    const isPage = response.status !== 204 && isHtml(contentType, response.body);
    const { text, encoding } = decode(response);
    const examined: Examined = withFields(answer, { text, encoding });
    if (isPage) {
      const content = peeked.get(response) ?? (await parse(response, examined, rules));
      const before = decodeMark(answer.last?.text);
      examined.page = { content, before, now: markOf(content.outline, answer.answered, before) };
    }
    refuseWalls(examined);
    return examined;
  }

  function refuseDeadEnd({ data }: SiteTask, answer: Answer, walk: Walk, found: number): void {
    // A start URL with no text in its summary was a sitemap, which should give tasks even if `follow` is off.
    const isMeantToLead = (follow && follow.maxDepth !== 0) || decodeMark(answer.last?.text) === undefined;
    const doubt = data?.kind === 'start' && isMeantToLead && !walk.accepts && leadsNowhere(answer, found);
    if (doubt) throw wallFailure(doubt, name);
  }

  return {
    details,

    wantsBody({ url, data }, head) {
      const isPage = isHtml(contentTypeOf(head));
      if (head.status >= 300) return judgesErrorPages && isPage;
      return isPage || isHookable(head) || (data?.kind === 'start' && mayBeSitemap(url, head));
    },

    inspects({ url }, target, last) {
      const answered = new URL(target);
      refuseWalls({ asked: new URL(url), answered, last });
      return Boolean(blocked) && gaveSomething(last) && !hooks.request && isHttp(answered) && !scope.excludes(answered);
    },

    async peek({ data }, response) {
      const content = await parse(response, decode(response), rulesAt(new URL(response.url), data));
      peeked.set(response, content);
      return content;
    },

    async read(task, response, walk, last) {
      const { url: taskUrl, depth, data } = task;
      const url = new URL(response.url);
      const hasMoved = !hooks.request && (response.url !== taskUrl || data?.formerOrigin !== undefined);
      const isOutside = hasMoved && !data?.kind && !scope.includes(url, data?.origin);
      const isStart = data?.kind === 'start';
      const answer: Answer = {
        asked: taskUrl === response.url ? url : new URL(taskUrl),
        answered: url,
        last,
        isOutside,
        isStart,
        accepts: walk.accepts,
        head: response,
      };
      if (isOutside || response.status >= 300 || response.status === 206) {
        await examine(answer, response, []);
        if (isOutside) throw new Skipped('outOfScope');
        // A dead link, or an added URL that is gone, is only counted. A start URL that is gone is a failure.
        if (isGone(response.status) && (!data?.kind || data.detail || data.kind === 'added'))
          throw new Skipped('notFound', [...new Set([answer.asked, url].map(scope.identity))]);
        checkStatus(response);
      }
      const identity = pageIdentity(scope, task, url);
      const movedTo = isStart && !scope.hasOrigin(url) ? url.origin : undefined;
      const tasks = movedTo ? sitemapTasks(sitemaps, [movedTo], movedTo) : [];
      // An added URL on an alias of the site brings that origin into scope, as a link from a redirected start URL
      // would.
      const origin = movedTo ?? (data?.kind === 'added' && scope.isAlias(url) ? url.origin : data?.origin);

      // Walls are refused before the `parse` hook is called. The rules apply only if the hook leaves the page to them.
      const rules = rulesAt(url, data);
      const isHooked = !data?.detail && isHookable(response);
      let examined = await examine(answer, response, isHooked ? [] : rules);
      const { text, encoding } = examined;
      const hooked = isHooked ? await records.hooked({ ...response, text }, taskUrl, identity) : undefined;
      const listing =
        isStart && !hooked ? readStartSitemap(task, response, { scope, last, accepts: walk.accepts }) : undefined;
      if (listing) {
        if (!listing.doubt) refuseDeadEnd(task, answer, walk, listing.tasks.length);
        return { ...listing, tasks: tasks.concat(listing.tasks) };
      }
      if (isHooked && !hooked && examined.page && rules.length > 0) examined = await examine(answer, response, rules);
      if (examined.page === undefined) {
        refuseDeadEnd(task, answer, walk, 0);
        const summary = { records: hooked?.length ?? 0, links: 0 };
        return hooked
          ? { records: hooked, tasks, owner: identity, summary }
          : { records: [], tasks, counts: { notHtml: 1 }, summary };
      }

      const { content, now } = examined.page;
      const counts: Counts = {};
      count(counts, 'unreadable', content.unreadable + Number(lostBytes(text, response.body, encoding)));
      // A detail's task has the depth of its list, from which its page is one link away.
      const linking = { head: response, content, identity, depth: data?.detail ? depth + 1 : depth, origin };
      const found = data?.detail && !data.detail.follows ? [] : followLinks(linking, counts);
      if (blocked && found.length === 0 && isShell(content.outline)) {
        const hasData = hooked
          ? hooked.length > 0 || !last?.records
          : rulesFoundData(content.extractions, content.outline.title);
        if (!hasData) throw wallFailure({ kind: 'shell', facts: { url: taskUrl, isStart } }, name);
      }
      refuseDeadEnd(task, answer, walk, found.length + (counts.cutOff ?? 0));
      try {
        const values = hooked ?? records.extracted(content.extractions, identity, text);
        const reading: Reading<SiteData> = {
          records: values,
          tasks: tasks.concat(found),
          owner: identity,
          canonical: follow !== false && follow.canonical ? content.canonical() : undefined,
          counts,
          summary: {
            records: values.length,
            links: found.length,
            text: encodeMark(walk.accepts ? { ...now, arrival: 'settled' } : now),
          },
          replacement: blocked && !walk.accepts ? replacementOf(examined) : undefined,
        };
        const extractions = hooked ? [] : content.extractions;
        return details?.complete(reading, { task, url, identity, origin, extractions, text }) ?? reading;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        // An empty page's links are still followed, or the pages behind it would be lost. Links to its own path are not,
        // since a block page links to itself with a new token each time.
        const elsewhere = found.filter((link) => new URL(link.url).pathname !== url.pathname);
        throw new FailureWithTasks(error, tasks.concat(elsewhere));
      }
    },
  };
}

function checkStatus(response: HttpResponse): void {
  const { status, headers } = response;
  if (status >= 300) throw statusFailure(response);
  const [, last, length] = /^bytes 0-(\d+)\/(\d+)$/.exec(headers['content-range'] ?? '') ?? [];
  if (status === 206 && Number(last) + 1 !== Number(length)) {
    throw new Failure('network', 'The body was cut short: the server sent a part of it (HTTP 206).');
  }
}
