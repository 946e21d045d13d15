import { defineSourceType } from '../source-type.js';
import { feedOptions } from './schema.js';

export const feedType = defineSourceType({
  options: feedOptions,
  defaults: () => ({ robots: true }),
  urls: ({ url }) => [url],
  load: async (config) => (await import('./feed.js')).feedSource(config),
});
