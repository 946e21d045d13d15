import type { SourceOptions } from '../base/options/source-options.js';
import type { ApiOptions } from './api/schema.js';
import type { FeedOptions } from './feed/schema.js';
import type { IdsOptions } from './ids/schema.js';
import type { SiteOptions } from './site/schema.js';
import type { Source } from './source.js';

export type SourceConfig = SourceOptions & (SiteOptions | ApiOptions | IdsOptions | FeedOptions);

/** Each type is imported when it is first needed, so that reading an API loads no HTML parser. */
export async function createSource(config: SourceConfig): Promise<Source> {
  switch (config.type) {
    case 'site':
      return (await import('./site/site.js')).siteSource(config);
    case 'api':
      return (await import('./api/api.js')).apiSource(config);
    case 'ids':
      return (await import('./ids/ids.js')).idsSource(config);
    case 'feed':
      return (await import('./feed/feed.js')).feedSource(config);
  }
}
