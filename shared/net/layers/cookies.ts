import { withFields } from '../../base/collections.js';
import type { Layer, ResponseHead } from '../../base/http.js';
import type { LayerContext, PageOwnRequest, TaskRequest } from '../layer.js';
import { cookieJar, type JarRequest } from './cookie-jar.js';

/** Sends back the cookies that responses set. A cookie in the request's own header stays until a response replaces it. */
export function cookies({ options, origins }: LayerContext): Layer | undefined {
  // A login brings a jar of its own, whatever `cookies` says.
  if (!options.cookies && !options.auth) return undefined;
  const sourceJar = options.cookies ? cookieJar() : undefined;

  return (next) => async (request: JarRequest & TaskRequest & PageOwnRequest) => {
    const jar = request.jar ?? sourceJar;
    // The cookies of the source's own origins may be credentials.
    if (!jar || (request.fromPage?.isAnonymous && origins.includes(new URL(request.url).origin))) return next(request);
    const stored = jar.header(request.url);
    const headers = stored
      ? withFields(request.headers, { cookie: merge(request.headers.cookie, stored) })
      : request.headers;
    // A response whose body is cut short, too large or unreadable has still set its cookies.
    let head: ResponseHead | undefined;
    const wantsBody = (arrived: ResponseHead): boolean => {
      head = arrived;
      return request.wantsBody?.(arrived) ?? true;
    };
    try {
      const response = await next(withFields(request, { headers, wantsBody }));
      head = response;
      return response;
    } finally {
      const setCookie = head?.headers['set-cookie'];
      if (setCookie) await jar.keep(request.url, setCookie);
      request.task?.onCookies?.(jar.header(request.url, { http: false }) ?? '');
    }
  };
}

function merge(given: string | undefined, stored: string): string {
  if (!given) return stored;
  const nameOf = (pair: string): string | undefined => pair.split('=', 1)[0];
  const replaced = new Set(stored.split('; ').map(nameOf));
  return [...given.split(/;\s*/).filter((pair) => pair && !replaced.has(nameOf(pair))), stored].join('; ');
}
