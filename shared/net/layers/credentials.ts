import type { Layer, Send } from '../../base/http.js';
import { authTypeOf } from '../auth/registry.js';
import type { LayerContext } from '../layer.js';
import { harmlessHeaders } from '../wire/harmless-headers.js';

/** Adds the source's `headers` and `auth` to requests for its own origins. It sits beneath redirects, so sees each hop. */
export function credentials(context: LayerContext): Layer {
  const { options, store, redactor, sendShared } = context;
  const { headers, auth } = options;
  const origins = new Set(context.origins);
  const harmless = harmlessHeaders(headers);
  const fetch: Send = (request) => sendShared({ ...request, headers: { ...harmless, ...request.headers } });
  const authorize = auth && authTypeOf(auth).layer(auth, { store, redactor, fetch });
  return (next) => {
    const authorized = authorize?.(next) ?? next;
    return (request) =>
      origins.has(new URL(request.url).origin)
        ? authorized({ ...request, headers: { ...headers, ...request.headers } })
        : next({ ...request, headers: { ...harmless, ...request.headers } });
  };
}
