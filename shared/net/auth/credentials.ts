import type { Layer, Send } from '../../base/http.js';
import type { Redactor, SourceOptions } from '../../base/options/source-options.js';
import { harmlessHeaders } from '../wire/harmless-headers.js';
import { apiKey } from './api-key.js';
import { basic } from './basic.js';
import { bearer } from './bearer.js';
import { oauth2 } from './oauth2.js';
import type { TokenStore } from './shared-token.js';

interface CredentialsOptions {
  options: Pick<SourceOptions, 'headers' | 'auth'>;
  origins: readonly string[];
  store: TokenStore;
  redactor: Redactor;
  /** For requests to a token endpoint: the layers beneath this one. */
  fetch: Send;
}

/** Adds the source's `headers` and `auth` to requests for its own origins. It sits beneath redirects, so sees each hop. */
export function credentials(setup: CredentialsOptions): Layer {
  const { headers } = setup.options;
  const origins = new Set(setup.origins);
  const harmless = harmlessHeaders(headers);
  const authorize = authLayer(setup);
  return (next) => {
    const authorized = authorize(next);
    return (request) =>
      origins.has(new URL(request.url).origin)
        ? authorized({ ...request, headers: { ...headers, ...request.headers } })
        : next({ ...request, headers: { ...harmless, ...request.headers } });
  };
}

function authLayer({ options: { auth, headers }, store, redactor, fetch }: CredentialsOptions): Layer {
  switch (auth?.type) {
    case undefined:
      return (next) => next;
    case 'bearer':
      return bearer(auth);
    case 'basic':
      return basic(auth, redactor);
    case 'apiKey':
      return apiKey(auth);
    case 'oauth2':
      return oauth2({
        auth,
        store,
        redactor,
        fetch: (request) => fetch({ ...request, headers: { ...harmlessHeaders(headers), ...request.headers } }),
      });
  }
}
