import { defineSourceType } from '../source-type.js';
import { checkIds, idsOptions } from './schema.js';

export const idsType = defineSourceType({
  options: idsOptions,
  check: checkIds,
  backfills: true,
  takesIds: true,
  urls: ({ request }) => [request.url],
  fills: ({ step }, name) => (step === undefined ? ['id'] : ['from', 'to']).includes(name),
  load: async (config) => (await import('./ids.js')).idsSource(config),
});
