// Paging in which each page names the next, as with `token`, `after` and `link`. It detects cycles and repeats.
import { canonicalJson } from '../../../base/records/fingerprint.js';
import type { JsonValue } from '../../../base/records/json.js';
import { type Packed, pack, unpack } from '../../rest/packed.js';
import { MARK_LENGTH, type Marks, markOf, splitMarks } from './marks.js';
import type { Page, Paginator, Progress } from './paginator.js';

export interface ChainState {
  /** The token that the last page gave. The first request has none. */
  token?: Packed | undefined;
  pages: number;
  rows: number;
  longest: number;
  /**
   * For finding cycles. `recent` holds the marks of the latest tokens. `landmark` is the token's mark from the last
   * page whose number was a power of two, which finds a cycle of any length (Brent's algorithm).
   */
  recent: string;
  landmark: string;
  /** The last page's mark, and how many times in a row it has come again. */
  page: string;
  repeats: number;
  /** The token has stayed the same while its pages changed, so it names a snapshot that the server steps through. */
  snapshot?: true | undefined;
}

export interface Chain {
  /** What messages call the token, such as "next link". */
  noun: string;
  /** The token is also the cursor, so the server may give one even when there is nothing more for now. */
  isCursor: boolean;
  tokenOf(page: Page): JsonValue | undefined;
  /** Whether the token's field is missing, and not just empty. By default, whether `tokenOf` gives `undefined`. */
  isAbsent?(page: Page): boolean;
  ask(token: JsonValue | undefined): ReturnType<Paginator['ask']>;
  /** Whether the list ends although the page gave a token. `stuck` means that it is the token that was just sent. */
  ends?(page: Page, stuck: boolean, longest: number): boolean;
}

const RECENT_TOKENS = 8;
const MAX_REPEATS = 3;
const MAX_EMPTY_PAGES = 1000;
const MAX_TOKEN_LENGTH = 65_536;

export function chainPaginator(chain: Chain, marks: Marks): Paginator<ChainState> {
  const isSameToken = (state: ChainState, token: JsonValue | undefined): boolean =>
    state.token !== undefined && token !== undefined && canonicalJson(token) === canonicalJson(unpack(state.token));

  function advance(state: ChainState, page: Page): Progress<ChainState> {
    const reached = state.rows + page.length;
    const longest = Math.max(state.longest, page.length);
    const token = chain.tokenOf(page);
    const text = token === undefined ? '' : canonicalJson(token);
    const blank = token === undefined || ['null', 'false', '""', '{}', '[]'].includes(text);
    const end = { reached, token: blank ? state.token : pack(token) };
    const stuck = isSameToken(state, token);
    const mark = marks.page(page.records);
    const repeats = mark === state.page ? state.repeats + 1 : 0;
    const at = { page: state.pages + 1, noun: chain.noun };

    if (page.more === false || chain.ends?.(page, stuck, longest)) return end;
    if (blank && page.more) return { reached, doubt: { kind: 'no-next-token', facts: at } };
    if (blank) return { ...end, noToken: (chain.isAbsent?.(page) ?? token === undefined) ? 'absent' : 'empty' };
    if (text.length > MAX_TOKEN_LENGTH)
      return { reached, doubt: { kind: 'no-next-token', facts: { ...at, limit: MAX_TOKEN_LENGTH } } };
    if (page.length === 0 && page.more === undefined) {
      const caughtUp = chain.isCursor && (stuck || repeats + 1 >= MAX_REPEATS);
      if (caughtUp || (stuck && state.snapshot)) return end;
    }
    const link = markOf(stuck ? text + mark : text);
    if (link === state.landmark || splitMarks(state.recent).includes(link)) {
      return { reached, doubt: { kind: 'endless-list', facts: { ...at, cause: 'cycle' } } };
    }
    if (page.length === 0 && repeats + 1 >= MAX_EMPTY_PAGES) {
      return {
        reached,
        doubt: { kind: 'endless-list', facts: { ...at, cause: 'empty-pages', limit: MAX_EMPTY_PAGES } },
      };
    }
    if (page.length > 0 && repeats >= MAX_REPEATS) {
      return { reached, doubt: { kind: 'paging-ignored', facts: { ...at, by: 'token' } } };
    }
    const pages = state.pages + 1;
    const next = {
      token: end.token,
      pages,
      rows: reached,
      longest,
      recent: (state.recent + link).slice(-RECENT_TOKENS * MARK_LENGTH),
      landmark: Number.isInteger(Math.log2(pages)) ? link : state.landmark,
      page: mark,
      repeats,
      snapshot: state.snapshot || (stuck && page.length > 0 && repeats === 0) || undefined,
    };
    return { next, reached };
  }

  return {
    first: { pages: 0, rows: 0, longest: 0, recent: '', landmark: '', page: '', repeats: 0 },
    ask: ({ token }) => chain.ask(token === undefined ? undefined : unpack(token)),
    advance,
    holdsToken: ({ token }) => token !== undefined,
    isSnapshot: (state, page) =>
      state.snapshot === true || (!chain.isCursor && isSameToken(state, chain.tokenOf(page))),
  };
}
