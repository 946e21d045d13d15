import type { Doubt } from '../../../base/doubts/doubt.js';
import type { HttpResponse } from '../../../base/http.js';
import type { JsonValue } from '../../../base/records/json.js';
import type { Param } from '../../rest/build-request.js';
import type { Packed } from '../../rest/packed.js';
import type { Found } from '../../rest/records.js';

export interface Page extends Found {
  response: HttpResponse;
  body: JsonValue;
  /** Whether another page follows, if `hasMorePath` or a rule says. */
  more: boolean | undefined;
  /** The count at `totalPath`. */
  total: number | undefined;
}

/** Where the list stands after a page. */
export interface Progress<State> {
  /** Absent at the end of the list. */
  next?: State | undefined;
  /** How many of the list's records lie at or before the end of this page. */
  reached: number;
  doubt?: Doubt | undefined;
  /** The list ended because its records lack the field to page by. That is a doubt if there is no cursor either. */
  stranded?: true | undefined;
  counts?: Record<string, number> | undefined;
  /** For a list that is swept until it holds still: this page's sweep. */
  sweep?: number | undefined;
  /** The list ended because the response gave no token or link: its field was `absent`, or there and `empty`. */
  noToken?: 'absent' | 'empty' | undefined;
  /** At the end of the list, the token that would go on from there. */
  token?: Packed | undefined;
}

/** Reads one list, a page after another. `State` travels in each task, so it is plain JSON and small. */
export interface Paginator<State = unknown> {
  first: State;
  ask(state: State): { params: Param[]; link?: string | undefined };
  advance(state: State, page: Page): Progress<State>;
  /** Whether the request carries something from the server that may expire. */
  holdsToken?(state: State): boolean;
  /** Whether the server keeps the place, so that the same request gives the next page each time. `page` is its answer. */
  isSnapshot?(state: State, page: Page): boolean;
  /** Whether a 404 here can only mean that the list is over. */
  isPastEnd?(state: State): boolean;
  /** Whether the request only looks beyond the apparent end, where a server may refuse it in any way. */
  isLookingBeyond?(state: State): boolean;
  /** The first state of a later sweep. */
  sweep?(number: number): State;
  /** Whether this is the first state of a sweep. */
  isAtStart?(state: State): boolean;
}

/** A list that comes whole in one response. */
export const unpaged: Paginator<null> = {
  first: null,
  ask: () => ({ params: [] }),
  advance: (_state, page) => ({ reached: page.length, noToken: 'absent' }),
};

/** Whether the server says that this is the last page. The total alone is not trusted: it may be capped or stale. */
export function isLastPage(page: Page, reached: number, fullLength: number): boolean {
  return page.more === false || (page.more === undefined && page.total === reached && page.length < fullLength);
}

/** The doubt for a server that gives the same page whatever number is sent in `param`. */
export function pagingIgnored(param: string, position: number): Doubt {
  return { kind: 'paging-ignored', facts: { by: 'number', param, position } };
}
