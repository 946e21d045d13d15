import type { SourceConfig } from '../config/config.js';
import type { Source } from './source.js';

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
