// The cursor is a token that the server gives at the end of a walk, for asking what has changed since.

import { UsageError } from '../../../base/errors.js';
import { Failure } from '../../../base/failures.js';
import type { Auth } from '../../../base/options/source-options.js';
import { isJsonObject, type JsonValue, textOf } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import { type Packed, pack, unpack } from '../../rest/packed.js';
import { resolveLink } from '../paging/link.js';
import type { Page } from '../paging/paginator.js';
import type { PagingOptions } from '../paging/registry.js';
import { tokenParams } from '../paging/token.js';
import type { TokenCursorOptions } from '../schema.js';
import { cursorOf, type Incremental } from './incremental.js';

interface TokenFilter {
  token?: Packed | undefined;
  /** It came from the cursor, and not from `start`. */
  stored?: true;
}

export function tokenCursor(
  options: TokenCursorOptions,
  paginate: PagingOptions | undefined,
  auth: Auth | undefined,
): Incremental<TokenFilter> {
  const field = options.field === undefined ? undefined : compilePath(options.field);
  const shared = options.param === undefined && paginate && 'param' in paginate ? paginate : undefined;
  const place = shared ?? options;
  /** With no param to go in, a token is the URL to ask, as in a delta query. */
  const isLink = (token: JsonValue): boolean => place.param === undefined && !isJsonObject(token);
  const fromStart: TokenFilter = { token: options.start === undefined ? undefined : pack(options.start) };

  function tokenIn({ body, records, response }: Page): Packed | undefined {
    const token = field?.get(body) ?? field?.get(records.at(-1) ?? null) ?? '';
    if (token === '') return undefined;
    return isLink(token) ? resolveLink(token, response.url, auth) : pack(token);
  }

  return {
    filters: (walk) => {
      if (walk.mode === 'backfill') throw new Failure('fatal', 'A token cursor has no range to backfill: use --full.');
      const { token } = cursorOf(walk);
      return [walk.mode === 'incremental' && token !== undefined ? { token, stored: true } : fromStart];
    },
    ask: (filter) => {
      if (filter.token === undefined) return { params: [] };
      const token = unpack(filter.token);
      return isLink(token) ? { params: [], link: textOf(token) } : { params: tokenParams(place, token) };
    },
    afterExpiry: ({ stored }) => stored && fromStart,
    observe: (page, _walk, lastToken) => {
      const token = field ? tokenIn(page) : lastToken;
      const records = page.records.map((value) => ({ value }));
      return { records, newest: token === undefined ? undefined : { token }, unread: 0 };
    },
    later: (earlier, next) => next ?? (earlier?.token === undefined ? undefined : earlier),
    settle: (latest) => latest,
    parse: (text) => {
      if (text === '' || (isLink(text) && !URL.canParse(text))) {
        throw new UsageError(`The cursor is a ${isLink(text) ? 'URL' : 'token'} that the server gave, not "${text}".`);
      }
      return { token: text };
    },
  };
}
