import * as z from 'zod';
import { excerpt } from '../../../base/excerpt.js';
import { Failure } from '../../../base/failures.js';
import type { Auth } from '../../../base/options/source-options.js';
import { isHttpUrl, path } from '../../../base/options/values.js';
import { type JsonValue, textOf } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import { authFacts } from '../../../net/auth/registry.js';
import { withQuery } from '../../../net/wire/query.js';
import { type Chain, chainPaginator } from './chain.js';
import { definePaginator, pagingKeys } from './paginator-type.js';

const linkOptions = z.strictObject({ type: z.literal('link'), ...pagingKeys, path: path.optional() });

type LinkOptions = z.output<typeof linkOptions>;

const LINK_PART = /<([^<>]*)>|;\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*))/g;

function linkChain(options: LinkOptions, isCursor: boolean, auth: Auth | undefined): Chain {
  const path = options.path === undefined ? undefined : compilePath(options.path);
  return {
    noun: 'next link',
    isCursor,
    tokenOf: ({ body, response }) =>
      resolveLink(path ? path.get(body) : nextLink(response.headers.link), response.url, auth),
    isAbsent: ({ body }) => path?.get(body) === undefined,
    ask: (link) => ({ params: [], link: link === undefined ? undefined : textOf(link) }),
  };
}

export function resolveLink(link: JsonValue | undefined, base: string, auth: Auth | undefined): string | undefined {
  if (link === undefined || link === null || link === false || link === '') return undefined;
  const resolved = typeof link === 'string' && URL.canParse(link, base) ? new URL(link, base).href : '';
  if (!isHttpUrl(resolved)) throw new Failure('fatal', `The next link is not an HTTP URL: ${excerpt(textOf(link))}`);
  // Parsing a URL changes some of its escapes, so an absolute link is sent exactly as the server gave it.
  const asGiven = typeof link === 'string' && isHttpUrl(link) && /^[!-~]+$/.test(link);
  return withoutApiKey(asGiven ? link : resolved, auth);
}

/**
 * RFC 8288. Commas and semicolons may be inside a URL or a quoted title, and `rel` may hold several words.
 * http-link-header 1.1.4 is not used because it silently loses the next link after a parameter without a value, or
 * after a space before a comma. Both are valid, and the list would seem to end there.
 */
export function nextLink(header = ''): string | undefined {
  let target: string | undefined;
  for (const [, url, name, quoted, bare] of header.matchAll(LINK_PART)) {
    target = url ?? target;
    if (name?.toLowerCase() === 'rel' && /(^|[\s'])next($|[\s'])/i.test(quoted ?? bare ?? '')) return target;
  }
  return undefined;
}

/** Removes an API key that the server copied into a URL. The auth layer adds it again when the request is sent. */
function withoutApiKey(url: string, auth: Auth | undefined): string {
  const { queryParam } = authFacts(auth);
  return queryParam === undefined ? url : withQuery(url, [[queryParam, []]]);
}

export const linkPaging = definePaginator({
  options: linkOptions,
  givesToken: true,
  create: (options, { marks, keepsLastToken, auth }) => chainPaginator(linkChain(options, keepsLastToken, auth), marks),
});
