import { defineAuthType, lazyLayer } from './auth-type.js';
import { jwtOptions } from './jwt-options.js';

export const jwt = defineAuthType({
  schema: jwtOptions,
  secretKeys: ['privateKey'],
  urls: ({ tokenUrl }) => (tokenUrl === undefined ? [] : [tokenUrl]),
  layer: (auth, context) => lazyLayer(async () => (await import('./jwt-assertion.js')).jwtLayer(auth, context)),
});
