import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { MAX_LINKS_A_PAGE, MAX_URL_LENGTH } from '../../base/url-limits.js';
import type { PageContent } from '../../formats/html/page.js';
import { parseRefresh } from '../../formats/html/refresh.js';
import { productToken } from '../../net/hosts/robots-rules.js';
import { linkTargets } from './link-targets.js';
import { forbidsFollowing } from './nofollow.js';
import type { SiteOptions } from './schema.js';
import type { Scope } from './scope.js';
import { startTask } from './starts.js';
import { type Counts, count, type SiteTask } from './task.js';
import { MAX_DEPTH } from './traps.js';

export interface LinkingPage {
  head: HttpResponse;
  content: PageContent;
  identity: string;
  depth: number;
  /** The origin that the page's start URL redirected to, if any. */
  origin: string | undefined;
}

/** Gives the tasks for a page's links, and counts those that it leaves. */
export function linkFollower(
  { follow, start, robots, headers, deletes }: SourceOptions & SiteOptions,
  scope: Scope,
): (page: LinkingPage, counts: Counts) => SiteTask[] {
  if (!follow) return () => [];
  // A link that is cut off rules out deletions. Only the frontier knows whether one beyond `maxDepth` leads to a new page.
  const maxDepth = follow.maxDepth === undefined ? MAX_DEPTH[follow.order] : follow.maxDepth + (deletes ? 1 : 0);
  const token = productToken(headers['user-agent']);
  const starts = new Set(start.map((page) => startTask(scope, page).identity));
  const targetsOn = linkTargets(scope);

  return ({ head, content: { links, meta, resolve }, identity, depth, origin }, counts) => {
    if (robots && forbidsFollowing(head.headers['x-robots-tag'], meta, token)) {
      count(counts, 'nofollow', links.followed.size + links.nofollow.size);
      return [];
    }
    if (robots) count(counts, 'nofollow', links.nofollow.size);
    const data = origin ? { origin } : undefined;
    const targetOf = targetsOn(resolve, origin);
    const seen = new Set([identity]);
    const tasks: SiteTask[] = [];
    const hrefs = robots ? links.followed : new Set([...links.followed, ...links.nofollow]);
    const refresh = follow.selector ? undefined : parseRefresh(head.headers.refresh);
    // A `Refresh` header is resolved against the response's URL, and not against the page's <base>.
    const refreshed = refresh && URL.parse(refresh.href, head.url)?.href;
    for (const href of refreshed ? [...hrefs, refreshed] : hrefs) {
      const target = targetOf(href);
      if (!target || seen.has(target.identity)) continue;
      seen.add(target.identity);
      if (depth < maxDepth && tasks.length < MAX_LINKS_A_PAGE && !target.isTrap) {
        const task: SiteTask = { identity: target.identity, url: target.url, depth: depth + 1 };
        tasks.push(data ? { ...task, data } : task);
      } else if (!starts.has(target.identity)) {
        count(counts, 'cutOff');
        if (depth < (follow.maxDepth ?? Number.POSITIVE_INFINITY)) count(counts, 'beyondLimits');
        if (target.url.length > MAX_URL_LENGTH) count(counts, 'longLinks');
        else if (tasks.length === MAX_LINKS_A_PAGE) count(counts, 'excessLinks');
      }
    }
    return tasks;
  };
}
