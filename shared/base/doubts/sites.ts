// Doubts about a site: walls that answer in a page's place, start pages and sitemaps.
import type { Catalogue } from './wording.js';

export const SITE_DOUBTS = {} satisfies Catalogue;
