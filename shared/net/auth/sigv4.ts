import * as z from 'zod';
import { textOf } from '../../base/options/values.js';
import { defineAuthType, lazyLayer } from './auth-type.js';

const name = (expected: string): z.ZodType<string, string> =>
  textOf(expected, (text) => (/^[a-z][a-z\d-]*$/.test(text) ? text : undefined));

export const sigv4 = defineAuthType({
  schema: z.strictObject({
    type: z.literal('sigv4'),
    service: name("a service's signing name, such as execute-api, es or s3"),
    region: name('a region such as eu-west-1'),
  }),
  secretKeys: [],
  layer: (auth, context) => lazyLayer(async () => (await import('./sigv4-signer.js')).signingLayer(auth, context)),
});
