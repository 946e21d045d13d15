import { apiOrigin } from './api.js';
import { feedOrigin } from './feed.js';
import { idsOrigin } from './ids.js';
import { lyingApi } from './lying-api.js';
import { lyingSite } from './lying-site.js';
import type { Origin, OriginSetting } from './origin.js';
import { siteOrigin } from './site.js';

/** Each kind of origin, and its weight among the seeds. To add a kind, add a line. */
const KINDS: [create: (setting: OriginSetting) => Origin, weight: number][] = [
  [siteOrigin, 10],
  [apiOrigin, 6],
  [idsOrigin, 2],
  [feedOrigin, 2],
  [lyingSite, 3],
  [lyingApi, 2],
];

export function anyOrigin(setting: OriginSetting): Origin {
  return setting.chance.pick(KINDS.flatMap(([create, weight]) => Array(weight).fill(create)))(setting);
}
