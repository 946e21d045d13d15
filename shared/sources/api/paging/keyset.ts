// Keyset paging, for a cursor of a time and an id with no `paginate`. Each request starts just past the newest row of
// the previous page.
import type { Cursor, Incremental } from '../incremental/incremental.js';
import type { Paginator } from './paginator.js';

interface KeysetState {
  after?: Cursor | undefined;
  rows: number;
  longest: number;
}

export function keysetPaginator(cursor: Incremental): Paginator<KeysetState> {
  return {
    first: { rows: 0, longest: 0 },
    ask: ({ after }) => cursor.ask({ after }),
    advance: ({ after, rows, longest }, page) => {
      const places = page.records.flatMap((record) => cursor.placeOf?.(record) ?? []);
      const newest = places.filter(({ id }) => id !== undefined).reduce(cursor.later, after);
      const reached = rows + page.length;
      if (page.more === false) return { reached };
      if (newest !== after)
        return { next: { after: newest, rows: reached, longest: Math.max(longest, page.length) }, reached };
      if (places.length === 0 && page.length > 0) return { reached, stranded: true };
      if (places.length < Math.max(2, longest)) return { reached };
      return { reached, doubt: { kind: 'paging-ignored', facts: { by: 'time-and-id' } } };
    },
  };
}
