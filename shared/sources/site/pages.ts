import { decodeText, lostBytes } from '../../decode-text.js';
import { type PageReader, pageReader } from '../../extract/page.js';
import { declaredEncoding } from '../../http/charset.js';
import { contentTypeOf, isHtml } from '../../http/content-type.js';
import type { HttpResponse, ResponseHead } from '../../http/exchange.js';
import { Failure, isGone, Skipped, statusFailure } from '../../http/failures.js';
import type { SourceOptions } from '../../options/source-options.js';
import { FailureWithTasks, type Reading } from '../source.js';
import { linkFollower } from './page-links.js';
import { pageRecords } from './page-records.js';
import type { SiteOptions } from './schema.js';
import type { Scope } from './scope.js';
import { sitemapTasks } from './sitemaps.js';
import { type Counts, count, type SiteData, type SiteTask } from './task.js';

export interface Pages {
  wantsBody(head: ResponseHead): boolean;
  read(task: SiteTask, response: HttpResponse): Promise<Reading<SiteData>>;
}

const MEDIA = /^(image|audio|video|font)\//;
const SELF_CLOSED = /<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)\b)([\w:-]+)(\s[^<>]*)?\/>/g;

export function sitePages(config: SourceOptions & SiteOptions, scope: Scope): Pages {
  const { follow, hooks, sitemaps, timeZone } = config;
  const records = pageRecords(config);
  const followLinks = linkFollower(config, scope);
  const links = follow && (follow.selector ?? true);
  let reader: Promise<PageReader> | undefined;

  return {
    wantsBody(head) {
      const contentType = contentTypeOf(head);
      return (
        head.status < 300 && (isHtml(contentType) || (hooks.parse !== undefined && !MEDIA.test(contentType.type ?? '')))
      );
    },

    async read({ url: taskUrl, depth, data }, response) {
      const url = new URL(response.url);
      const wasRedirected = !hooks.request && response.url !== taskUrl && url.pathname !== new URL(taskUrl).pathname;
      if (wasRedirected && !data?.kind && !scope.includes(url, data?.origin)) throw new Skipped('outOfScope');
      checkStatus(response, data);
      const identity = scope.identity(url);
      const movedTo = data?.kind === 'start' && !scope.hasOrigin(url) ? url.origin : undefined;
      const tasks = movedTo ? sitemapTasks(sitemaps, [movedTo], movedTo) : [];
      // An added URL takes the place of the link that would have carried this origin.
      const origin = movedTo ?? (data?.kind === 'added' && scope.isAlias(url) ? url.origin : data?.origin);
      const contentType = contentTypeOf(response);
      const isPage = response.status !== 204 && isHtml(contentType, response.body);
      const isHooked = hooks.parse !== undefined && !MEDIA.test(contentType.type ?? '');
      const notHtml = { records: [], tasks, counts: { notHtml: 1 } };
      if (!isPage && !isHooked) return notHtml;

      const encoding = config.encoding ?? declaredEncoding(response);
      const text = decodeText(response.body, encoding);
      const hooked = isHooked ? await records.hooked({ ...response, text }, taskUrl, identity) : undefined;
      if (!isPage) return hooked ? { records: hooked, tasks, owner: identity } : notHtml;

      reader ??= pageReader({ rules: records.rules, links, timeZone });
      // To an HTML parser, XHTML's <script/> would swallow the rest of the page.
      const html = contentType.type === 'application/xhtml+xml' ? text.replace(SELF_CLOSED, '<$1$2></$1>') : text;
      const content = (await reader)(
        { html, url: response.url, encoding },
        hooked ? [] : records.rulesFor(url.pathname),
      );
      const counts: Counts = {};
      count(counts, 'unreadable', content.unreadable + Number(lostBytes(text, response.body, encoding)));
      const found = followLinks({ head: response, content, identity, depth, origin }, counts);
      try {
        const values = hooked ?? records.extracted(content.extractions, identity, text);
        return { records: values, tasks: tasks.concat(found), owner: identity, counts };
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        // An empty page must not hide those behind it. But a block page links to itself, with a new token each time.
        const elsewhere = found.filter((task) => new URL(task.url).pathname !== url.pathname);
        throw new FailureWithTasks(error, tasks.concat(elsewhere));
      }
    },
  };
}

function checkStatus(response: HttpResponse, data: SiteData | undefined): void {
  const { status, headers } = response;
  // A dead link is the site's affair, but a URL that the user gave was meant to be there.
  if (isGone(status) && !data?.kind) throw new Skipped('notFound');
  if (status >= 300) throw statusFailure(response);
  const [, last, length] = /^bytes 0-(\d+)\/(\d+)$/.exec(headers['content-range'] ?? '') ?? [];
  if (status === 206 && Number(last) + 1 !== Number(length)) {
    throw new Failure('network', 'The body was cut short: the server sent a part of it (HTTP 206).');
  }
}
