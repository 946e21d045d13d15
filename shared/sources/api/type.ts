import { path } from '../../base/options/values.js';
import { valueAt } from '../../base/tree.js';
import { defineSourceType } from '../source-type.js';
import { urlsOf } from './for-each.js';
import type { PageData } from './lists.js';
import { apiOptions, checkApi } from './schema.js';

export const apiType = defineSourceType({
  options: apiOptions,
  check: checkApi,
  // The parent is looked at as it was written, since its secrets may not have been read.
  defaultsAmong({ parent, refresh }, written) {
    if (parent === undefined) return {};
    const parentHasCursor = valueAt(written, [parent, 'incremental']) !== undefined;
    return { refresh: refresh ?? (parentHasCursor ? 'changed' : 'always') };
  },
  backfills: true,
  urls: urlsOf,
  parent: ({ parent }) => parent,
  fills({ forEach = {}, parent }, name) {
    if (name.startsWith('each.')) return Object.hasOwn(forEach, name.slice('each.'.length));
    return name.startsWith('parent') && parent !== undefined && path.safeParse(name).success;
  },
  copiesRecords(data) {
    const parent = (data as Partial<PageData> | undefined)?.list?.parent;
    return (parent?.fields ?? parent?.forSet) !== undefined;
  },
  load: async (config) =>
    config.job
      ? (await import('./job/job.js')).jobSource(config, config.job)
      : (await import('./api.js')).apiSource(config),
});
