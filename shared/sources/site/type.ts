import { defineSourceType } from '../source-type.js';
import { checkSite, hasKeylessRecords, siteOptions, startUrls } from './schema.js';
import type { SiteData } from './task.js';

export const siteType = defineSourceType({
  options: siteOptions,
  check: checkSite,
  defaults: (options) => ({ robots: true, deletesKeyless: hasKeylessRecords(options) }),
  readsPages: true,
  takesUrls: true,
  urls: ({ start }) => startUrls(start),
  copiesRecords: (data) => (data as SiteData | undefined)?.detail !== undefined,
  withoutCopies(data) {
    const detail = (data as SiteData | undefined)?.detail;
    return detail && { ...(data as SiteData), detail: { ...detail, cards: '[]' } };
  },
  load: async (config) => (await import('./optional-parts.js')).loadSite(config),
  loadExplainer: async (config) => (await import('./explain.js')).siteExplainer(config),
});
