import { withFields } from '../../base/collections.js';
import { startOf } from '../../base/excerpt.js';
import { Failure, Skipped } from '../../base/failures.js';
import type { HttpRequest, Layer, ResponseHead } from '../../base/http.js';
import { fitsUrlLimit, URL_LIMIT } from '../../base/url-limits.js';
import { harmlessHeaders } from '../wire/harmless-headers.js';

export const MAX_REDIRECTS = 20;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** A validator says nothing about another URL, whose 304 would hide a page that was never read. */
const VALIDATORS = new Set(['if-none-match', 'if-modified-since']);

export class TooManyRedirects extends Failure {
  constructor(last: string) {
    super('fatal', `More than ${MAX_REDIRECTS} redirects, the last to ${last}`);
  }
}

/** Follows redirects up to a fixed count. A repeated URL does not prove a loop, since a cookie may have been set. */
export function redirects(follows: (url: string) => boolean = () => true): Layer {
  return (next) => async (first) => {
    const { home } = first;
    const wantsBody = (head: ResponseHead): boolean => !isRedirect(head) && (first.wantsBody?.(head) ?? true);
    let request: HttpRequest = withFields(first, { wantsBody, home: undefined });
    for (let followed = 0; ; followed++) {
      const response = await next(request);
      if (!isRedirect(response)) return response;
      const target = targetOf(response, request.url);
      if (!follows(target.href)) throw new Skipped('outOfScope');
      if (target.protocol !== 'http:' && target.protocol !== 'https:') {
        throw new Failure('fatal', `A redirect leads to a ${target.protocol} URL, which Weir does not fetch.`);
      }
      if (followed === MAX_REDIRECTS) throw new TooManyRedirects(target.href);
      const onward = redirected(request, response.status, target);
      request = home ? keptWhole(onward, request.url, home, first) : onward;
    }
  };
}

export function isRedirect({ status, headers }: ResponseHead): boolean {
  return REDIRECT_STATUSES.has(status) && Boolean(headers.location);
}

export function targetOf({ headers }: ResponseHead, from: string): URL {
  // Headers are read as Latin-1. Escaping each byte gives the server its own bytes back, whatever their encoding.
  const location = (headers.location as string).replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const target = URL.parse(location, from);
  if (!target) throw new Failure('fatal', `A redirect's Location is not a URL: ${JSON.stringify(startOf(location))}`);
  target.hash = '';
  target.username = '';
  target.password = '';
  if (!fitsUrlLimit(target.href)) throw new Failure('fatal', `A redirect leads to a URL that is over ${URL_LIMIT}.`);
  return target;
}

function redirected(request: HttpRequest, status: number, target: URL): HttpRequest {
  const staysAtOrigin = target.origin === new URL(request.url).origin;
  // A browser would switch to GET, which asks for something else. The body may hold a credential, so it is not sent to
  // another origin either.
  if (status <= 302 && request.method === 'POST' && !staysAtOrigin) {
    const facts = { status, to: target.origin + target.pathname };
    const message = `A POST is redirected (${status}) to another origin: ${facts.to}`;
    throw new Failure('fatal', message, undefined, { kind: 'request-redirected', facts });
  }
  const becomesGet = status === 303 && request.method !== 'HEAD';
  const carried = staysAtOrigin ? request.headers : harmlessHeaders(request.headers);
  const keeps = (name: string): boolean =>
    !(VALIDATORS.has(name) && target.href !== request.url) && !(becomesGet && name.startsWith('content-'));
  const headers = Object.fromEntries(Object.entries(carried).filter(([name]) => keeps(name)));
  return { ...request, url: target.href, headers, ...(becomesGet && { method: 'GET', body: undefined }) };
}

/**
 * Restores what redirects dropped from a configured request: its headers once it is back at its origin, or its query if
 * the redirect only added a slash.
 */
function keptWhole(
  request: HttpRequest,
  from: string,
  home: NonNullable<HttpRequest['home']>,
  first: HttpRequest,
): HttpRequest {
  const [last, target] = [new URL(from), new URL(request.url)];
  if (target.origin !== home.origin) return request;
  if (last.origin !== home.origin) {
    const own = Object.entries({ ...home.headers, ...first.headers }).filter(
      ([name]) => request.body !== undefined || !name.startsWith('content-'),
    );
    return { ...request, headers: Object.fromEntries(own) };
  }
  const differsBySlash = `${last.pathname}/` === target.pathname || last.pathname === `${target.pathname}/`;
  return differsBySlash && target.search === '' ? { ...request, url: target.href + last.search } : request;
}
