import { apiType } from './api/type.js';
import { feedType } from './feed/type.js';
import { idsType } from './ids/type.js';
import { siteType } from './site/type.js';

/** Every source type, by the name that a config gives as `type`. A new type is a folder, and a line here. */
export const SOURCE_TYPES = {
  site: siteType,
  api: apiType,
  ids: idsType,
  feed: feedType,
};
