// Pages that do not overlap: by number, or by offset in a list that is said to be `stable`. Unless it is, the list is
// swept at least twice, and `sweeps.ts` judges whether that was enough.
import type { PagingOptions } from '../schema.js';
import type { Marks } from './marks.js';
import { ignored } from './offset.js';
import { isLastPage, type Page, type Paginator, type Turn } from './paginator.js';

interface PageState {
  sweep: number;
  /** Pages and rows read in this sweep. */
  pages: number;
  rows: number;
  longest: number;
  /** Marks of the last page and of its first key, and how many pages in a row have got no further than that key. */
  last?: { mark: string; head: string | undefined; length: number; stalls: number } | undefined;
}

const MAX_STALLS = 3;

export function pagePaginator(options: PagingOptions<'page' | 'offset'>, marks: Marks): Paginator<PageState> {
  const sweep = (number: number): PageState => ({ sweep: number, pages: 0, rows: 0, longest: 0 });
  const position = ({ pages, rows }: PageState): number => options.first + (options.type === 'page' ? pages : rows);
  const fullLength = (longest: number): number => Math.max(longest, options.size ?? 0);

  function turn(state: PageState, page: Page): Turn<PageState> {
    const longest = Math.max(state.longest, page.length);
    const mark = marks.page(page.records);
    const keys = options.stable ? [] : page.records.map(marks.key);
    const repeated = state.last?.mark === mark;
    // A live list whose page number is ignored never gives quite the same page.
    const stalls = state.last && (repeated || keys.includes(state.last.head ?? '')) ? state.last.stalls + 1 : 0;
    const reached = state.rows + (repeated && options.type === 'page' ? 0 : page.length);
    if (stalls >= MAX_STALLS) return { reached: state.rows, doubt: ignored(options.param, position(state)) };
    // Some servers answer any page past the end with the last one.
    const pastEnd = repeated && (page.length < longest || page.total === state.rows);
    const over =
      pastEnd ||
      (page.length === 0 && (page.more !== true || repeated)) ||
      isLastPage(page, reached, fullLength(longest));
    const last = { mark, head: keys[0], length: page.length, stalls };
    const onward = over ? undefined : { sweep: state.sweep, pages: state.pages + 1, rows: reached, longest, last };
    // A list that came in one response had no time to move.
    if (options.stable || (over && state.pages === 0 && state.sweep === 1)) return { next: onward, reached };
    return {
      next: onward ?? (state.sweep === 1 ? sweep(2) : undefined),
      reached,
      swept: { sweep: state.sweep, keys: keys.join('') },
    };
  }

  return {
    first: sweep(1),
    ask: (state) => ({ params: [{ in: options.in, name: options.param, value: position(state) }] }),
    turn,
    isPastEnd: ({ last, longest, pages }) =>
      last !== undefined && last.length < (pages === 1 ? fullLength(longest) : longest),
    sweep,
  };
}
