import { defineSourceType } from '../source-type.js';
import { checkSite, hasKeylessRecords, siteOptions } from './schema.js';

export const siteType = defineSourceType({
  options: siteOptions,
  check: checkSite,
  defaults: (options) => ({ robots: true, deletesKeyless: hasKeylessRecords(options) }),
  readsPages: true,
  takesUrls: true,
  urls: ({ start }) => start,
  load: async (config) => (await import('./optional-parts.js')).loadSite(config),
  loadExplainer: async (config) => (await import('./explain.js')).siteExplainer(config),
});
