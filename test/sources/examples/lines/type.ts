import * as z from 'zod';
import { requestUrl } from '../../../../shared/base/options/values.js';
import { defineSourceType } from '../../../../shared/sources/source-type.js';

export const linesType = defineSourceType({
  options: { type: z.literal('lines'), url: requestUrl, details: z.boolean().default(false) },
  urls: ({ url }) => [url],
  load: async (config) => (await import('./lines.js')).linesSource(config),
});
