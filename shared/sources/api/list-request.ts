// The configured request as one list sends it: with its `forEach` values and its parent's record filled in.
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import type { HttpRequest } from '../../base/http.js';
import { requestUrl } from '../../base/options/values.js';
import { harmlessHeaders } from '../../net/wire/harmless-headers.js';
import { fillRequest, startsWithParent } from '../rest/placeholders.js';
import type { RequestOptions } from '../rest/schema.js';
import { type Combination, eachValues, urlsOf } from './for-each.js';
import { type ParentRow, parentValues } from './parent.js';
import type { ApiConfig } from './schema.js';

/** The origins that get the source's credentials. No record can add to them. */
export function originsOf(config: ApiConfig): string[] {
  return [...new Set(urlsOf(config).map((url) => new URL(url).origin))];
}

export function filledRequest(
  { request, baseUrl = '' }: ApiConfig,
  { each, parent }: { each?: Combination | undefined; parent?: ParentRow | undefined },
): RequestOptions {
  if (!each && !parent) return request;
  const filled = fillRequest(request, { ...eachValues(each), ...(parent && parentValues(parent)) });
  return startsWithParent(request.url) ? { ...filled, url: absolute(filled.url, baseUrl) } : filled;
}

/** If a record has led the list to an origin that the config does not name, the configured headers stay behind. */
export function forItsOrigin({ request: { url }, baseUrl = '' }: ApiConfig, request: HttpRequest): HttpRequest {
  const origin = request.home?.origin;
  if (!startsWithParent(url) || origin === undefined || origin === new URL(baseUrl).origin) return request;
  const headers = harmlessHeaders(request.headers);
  return { ...request, headers, home: { origin, headers, isUnnamed: true } };
}

/** An absolute URL is kept to the byte, since it may be signed. A relative one is resolved as a link would be. */
function absolute(given: string, baseUrl: string): string {
  const folder = baseUrl.replace(/\/?([?#].*)?$/s, '/');
  const url = URL.canParse(given) ? given : (URL.parse(given, folder)?.href ?? given);
  const fault = requestUrl.safeParse(url).error?.issues[0]?.message;
  if (fault === undefined) return url;
  const shown = excerpt(url.replace(/\/\/[^/?]*@/, '//'));
  throw new Failure('fatal', `The parent's record gives a URL that cannot be requested (${fault}): ${shown}`);
}
