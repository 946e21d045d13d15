import { defineAuthType, lazyLayer } from './auth-type.js';
import { formOptions } from './form-options.js';

export const form = defineAuthType({
  schema: formOptions,
  secretKeys: [],
  urls: ({ url }) => [url],
  hasSession: () => true,
  layer: (auth, context) => lazyLayer(async () => (await import('./session/form-layer.js')).formLayer(auth, context)),
});
