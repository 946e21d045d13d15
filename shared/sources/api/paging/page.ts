// Pages that do not overlap: by number, or by offset in a list that is said to be `stable`. Unless it is, the list is
// swept at least twice, and `sweeps.ts` judges whether that was enough.

import * as z from 'zod';
import type { Marks } from './marks.js';
import { isLastPage, type Page, type Paginator, type Progress, pagingIgnored } from './paginator.js';
import { definePaginator, numberedKeys, param } from './paginator-type.js';

const pageOptions = z.strictObject({
  type: z.literal('page'),
  ...numberedKeys,
  param: param.default('page'),
  first: z.int().min(0).default(1),
});

type PageOptions = z.output<typeof pageOptions>;

interface PageState {
  sweep: number;
  /** Pages and rows read in this sweep. */
  pages: number;
  rows: number;
  longest: number;
  /** Empty pages in a row and, when paging by offset, the number of positions skipped for all empty pages. */
  empties?: number | undefined;
  skipped?: number | undefined;
  /** The previous page: its mark, its first key's mark, its length, and how many pages in a row made no progress. */
  last?: { mark: string; head: string | undefined; length: number; stalls: number } | undefined;
}

const MAX_STALLS = 3;
/** How many empty pages in a row are passed while the server says that there is more. */
const MAX_EMPTIES = 20;

export function pagePaginator(
  options: Omit<PageOptions, 'type'> & { type: 'page' | 'offset' },
  marks: Marks,
): Paginator<PageState> {
  const sweep = (number: number): PageState => ({ sweep: number, pages: 0, rows: 0, longest: 0 });
  const position = ({ pages, rows, skipped = 0 }: PageState): number =>
    options.first + (options.type === 'page' ? pages : rows + skipped);
  const fullLength = (longest: number): number => Math.max(longest, options.size ?? 0);

  function endOrGoOn(state: PageState, onward: PageState | undefined, reached: number): Progress<PageState> {
    // A list that came in one response had no time to move.
    const cameWhole = !onward && state.sweep === 1 && state.pages === 0;
    if (options.stable || cameWhole || (reached === 0 && state.sweep === 1)) return { next: onward, reached };
    return { next: onward ?? (state.sweep === 1 ? sweep(2) : undefined), reached, sweep: state.sweep };
  }

  /** A server that withholds rows after it has cut its pages can leave one empty, so the next is asked for too. */
  function afterEmpty(state: PageState, { more, total }: Page): Progress<PageState> {
    const { pages, rows, longest, empties = 0, skipped = 0 } = state;
    const stride = longest || (options.size ?? 0);
    if (more && empties + 1 >= MAX_EMPTIES) {
      const facts = { cause: 'empty-pages', limit: MAX_EMPTIES, page: pages + 1, noun: `"${options.param}"` } as const;
      return { reached: rows, doubt: { kind: 'endless-list', facts } };
    }
    const isOwed = total !== undefined && stride > 0 && (pages + 1) * stride < total && empties < MAX_EMPTIES;
    const canStep = options.type === 'page' || stride > 0;
    const goesOn = canStep && (more ?? (isOwed || (empties === 0 && total !== rows)));
    const onward = { ...state, pages: pages + 1, empties: empties + 1, skipped: skipped + stride };
    return endOrGoOn(state, goesOn ? onward : undefined, rows);
  }

  function advance(state: PageState, page: Page): Progress<PageState> {
    if (page.length === 0) return afterEmpty(state, page);
    const longest = Math.max(state.longest, page.length);
    const mark = marks.page(page.records);
    const keys = options.stable ? [] : page.records.map((record) => marks.key(record));
    const repeated = state.last?.mark === mark;
    // If the server ignores the page number while the list changes, no two pages are identical. So a page that still
    // holds the previous page's first key also counts as no progress.
    const stalls = state.last && (repeated || keys.includes(state.last.head ?? '')) ? state.last.stalls + 1 : 0;
    const reached = state.rows + (repeated && options.type === 'page' ? 0 : page.length);
    if (stalls >= MAX_STALLS) return { reached: state.rows, doubt: pagingIgnored(options.param, position(state)) };
    // Some servers answer any page past the end with the last one.
    const pastEnd = repeated && (page.length < longest || page.total === state.rows);
    const over = pastEnd || isLastPage(page, reached, fullLength(longest));
    const last = { mark, head: keys[0], length: page.length, stalls };
    const onward = { ...state, pages: state.pages + 1, rows: reached, longest, last, empties: undefined };
    return endOrGoOn(state, over ? undefined : onward, reached);
  }

  return {
    first: sweep(1),
    ask: (state) => ({ params: [{ in: options.in, name: options.param, value: position(state) }] }),
    advance,
    isPastEnd: ({ last, longest, pages }) =>
      last !== undefined && last.length < (pages === 1 ? fullLength(longest) : longest),
    isLookingBeyond: ({ empties }) => empties !== undefined,
    sweep,
    isAtStart: ({ pages }) => pages === 0,
  };
}

export const pagePaging = definePaginator({
  options: pageOptions,
  create: (options, { marks }) => pagePaginator(options, marks),
});
