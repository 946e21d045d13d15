import { defineAuthType, lazyLayer } from './auth-type.js';
import { loginOptions } from './login-options.js';

export const login = defineAuthType({
  schema: loginOptions,
  secretKeys: ['request.body'],
  urls: ({ request }) => [request.url],
  hasSession: ({ tokenPath }) => tokenPath === undefined,
  layer: (auth, context) => lazyLayer(async () => (await import('./session/api-login.js')).loginLayer(auth, context)),
});
