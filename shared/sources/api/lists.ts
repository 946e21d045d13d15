// A walk reads one or more *lists*: the request, narrowed by a filter and filled in from `forEach` and a parent's
// record. A list's pages are a chain of tasks, and each hands the next all that has been learnt so far.

import { digest } from '../../base/digest.js';
import type { Doubt } from '../../base/doubts/doubt.js';
import { Failure } from '../../base/failures.js';
import type { HttpRequest } from '../../base/http.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import type { JsonValue } from '../../base/records/json.js';
import { buildRequest, identityOf } from '../rest/build-request.js';
import { fillUrl, startsWithParent } from '../rest/placeholders.js';
import type { TaskSpec } from '../source.js';
import { type Combination, combinationText, eachValues } from './for-each.js';
import { createIncremental } from './incremental/create-incremental.js';
import type { Cursor, Incremental } from './incremental/incremental.js';
import type { Descent } from './incremental/newest-first.js';
import { filledRequest, forItsOrigin } from './list-request.js';
import { createPaginator, standingParams } from './paging/create-paginator.js';
import { keepFilter } from './paging/keep-filter.js';
import type { Paginator } from './paging/paginator.js';
import type { Swept } from './paging/sweeps.js';
import type { ParentRow } from './parent.js';
import type { ApiConfig } from './schema.js';

export interface List {
  each?: Combination | undefined;
  filter?: unknown;
  parent?: ParentRow | undefined;
}

export interface PageData {
  list: List;
  /** Counts the list's requests, so that none is taken for an earlier one to the same URL. */
  step: number;
  /** The paginator's state. It is absent on a list's first page. */
  state?: unknown;
  newest?: Cursor | undefined;
  /** Some record had no readable value for the cursor. */
  unread?: true | undefined;
  /** The lowest count that the server has given: the walk need not find rows that came or went while it ran. */
  total?: number | undefined;
  /** Which pass over the list this is, if not the first, and the `width` that its first page chose for the marks. */
  sweep?: number | undefined;
  width?: number | undefined;
  /** Times that an expired token has sent the list back to its start. */
  restarts?: number | undefined;
  /** For `stopAtCursor`: the list's order so far, and whether pages out of order have sent it back to its start. */
  descent?: Descent | undefined;
  rechecks?: true | undefined;
}

export interface PageEvidence {
  /** Names the list. */
  id: string;
  swept?: Swept | undefined;
  /** From the last page of a list, or of a later sweep of it. */
  end?: ListEnd | undefined;
}

export interface ListEnd extends Pick<PageData, 'list' | 'step' | 'newest' | 'unread' | 'total'> {
  /** The server answered that the list's parent does not exist. */
  gone?: true | undefined;
}

export interface Lists {
  config: ApiConfig;
  paginator: Paginator;
  incremental: Incremental | undefined;
  request(data: PageData): HttpRequest;
  task(data: PageData): TaskSpec<PageData>;
}

/** A back end may hand a task's data back with its keys in another order. */
export function listId(list: List): string {
  return digest(canonicalJson(list as JsonValue)).slice(0, 12);
}

export function aboutList(doubt: Doubt, { each, parent }: List): Doubt {
  return { ...doubt, each: combinationText(each), parent: parent?.key };
}

/** For a task whose request cannot be built. */
function fallbackUrl({ request, baseUrl = '' }: ApiConfig, { each }: List): string {
  return startsWithParent(request.url) ? baseUrl : fillUrl(request.url, eachValues(each));
}

export function listsOf(config: ApiConfig): Lists {
  const incremental = createIncremental(config);
  const paginator = createPaginator(config, incremental);

  function request({ list, state }: PageData): HttpRequest {
    const filter = incremental?.ask(list.filter);
    const page = paginator.ask(state ?? paginator.first);
    const params = [...standingParams(config.paginate, state === undefined), ...(filter?.params ?? []), ...page.params];
    const next = page.link && keepFilter(page.link, request({ list, step: 0 }).url);
    const link = next ?? (state === undefined ? filter?.link : undefined);
    return forItsOrigin(config, buildRequest(filledRequest(config, list), params, link));
  }

  function task(data: PageData): TaskSpec<PageData> {
    let made: HttpRequest;
    try {
      made = request(data);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      // Building the request throws again when the task is fetched, and so fails that task alone.
      made = buildRequest({ ...config.request, url: fallbackUrl(config, data.list) });
    }
    return { identity: identityOf(made, [listId(data.list), data.step]), url: made.url, depth: 0, data };
  }

  return { config, paginator, incremental, request, task };
}
