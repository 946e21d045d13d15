import { withFields } from '../../base/collections.js';
import type { Send } from '../../base/http.js';
import { authTypeOf } from '../auth/registry.js';
import type { LayerContext, PageOwnRequest, Wrap } from '../layer.js';
import { harmlessHeaders } from '../wire/harmless-headers.js';
import { urlOf } from '../wire/parsed-url.js';

/** Adds the source's `headers` and `auth` to requests for its own origins. It sits beneath redirects, so sees each hop. */
export function credentials(context: LayerContext): Wrap {
  const { options, store, redactor, sendShared, loadFormReader } = context;
  const { headers, auth } = options;
  const origins = new Set(context.origins);
  const harmless = harmlessHeaders(headers);
  const fetch: Send = (request) => sendShared({ ...request, headers: { ...harmless, ...request.headers } });
  const headersFor = (url: string): Record<string, string> => (origins.has(new URL(url).origin) ? headers : harmless);
  const given = { source: options.name, origins: context.origins, store, redactor, fetch, headersFor, loadFormReader };
  const authorize = auth && authTypeOf(auth).layer(auth, given);
  return (next, attempt) => {
    const authorized = authorize?.(next, attempt) ?? next;
    return (request: PageOwnRequest) =>
      origins.has(urlOf(request).origin) && !request.fromPage?.isAnonymous
        ? authorized({ ...request, headers: withFields(headers, request.headers) })
        : next({ ...request, headers: withFields(harmless, request.headers) });
  };
}
