// Sends a login's requests as a browser would, with a cookie jar that no other request uses.
import { Failure, statusFailure } from '../../../base/failures.js';
import type { HttpRequest, HttpResponse } from '../../../base/http.js';
import { cookieJar, withJar } from '../../layers/cookie-jar.js';
import { isRedirect, MAX_REDIRECTS, TooManyRedirects, targetOf } from '../../layers/redirects.js';
import { harmlessHeaders } from '../../wire/harmless-headers.js';
import type { AuthContext } from '../auth-type.js';
import { isSignOut } from '../sign-out.js';
import { LoginRefused, type SetCookies } from './shared-session.js';

export interface LoginClient {
  /** The first response and each one that it leads to. A redirect to an origin that the config lacks is not followed. */
  send(request: HttpRequest): Promise<{ first: HttpResponse; last: HttpResponse }>;
  isNamed(url: URL): boolean;
  /** All that the responses have set, in order. */
  cookies: SetCookies[];
}

/** Names a URL in a message. Its query may hold a credential. */
export function placeOf(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

/** The error for a login that got this status. Its body is not quoted, since it may repeat the password. */
export function loginError(response: HttpResponse, advice: string): Error {
  const { kind, message } = statusFailure(response);
  const at = `The login at ${placeOf(response.url)}`;
  return kind === 'fatal'
    ? new LoginRefused(`${at} was refused (${message}). ${advice}`)
    : new Failure(kind, `${at} failed (${message}).`);
}

/** Unlike a configured request, a login becomes a GET after a 301 or 302, or the password would be posted again. */
function redirected(request: HttpRequest, status: number, target: URL): HttpRequest {
  const headers = new URL(request.url).origin === target.origin ? request.headers : harmlessHeaders(request.headers);
  if (status >= 307) return { ...request, url: target.href, headers };
  const kept = Object.entries(headers).filter(([name]) => name !== 'origin' && !name.startsWith('content-'));
  return { url: target.href, method: 'GET', headers: Object.fromEntries(kept) };
}

export function loginClient(loginUrl: string, { origins, headersFor, fetch }: AuthContext): LoginClient {
  const named = new Set([...origins, new URL(loginUrl).origin]);
  const isNamed = ({ origin }: URL): boolean => named.has(origin);
  const jar = cookieJar();
  const cookies: SetCookies[] = [];

  async function hop(request: HttpRequest): Promise<HttpResponse> {
    const response = await fetch(
      withJar({ ...request, headers: { ...headersFor(request.url), ...request.headers } }, jar),
    );
    const lines = response.headers['set-cookie'];
    if (lines) cookies.push([request.url, lines]);
    return response;
  }

  async function send(asked: HttpRequest): ReturnType<LoginClient['send']> {
    const first = await hop(asked);
    let [request, last] = [asked, first];
    for (let followed = 0; isRedirect(last); followed++) {
      const target = targetOf(last, request.url);
      if (!isNamed(target) || isSignOut(target.pathname)) break;
      if (followed === MAX_REDIRECTS) throw new TooManyRedirects(placeOf(target));
      request = redirected(request, last.status, target);
      last = await hop(request);
    }
    return { first, last };
  }

  return { send, isNamed, cookies };
}
