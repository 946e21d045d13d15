// Puts a site source together. Each optional part wraps the plain source, and is loaded only if the config uses it.
import type { SourceOptions } from '../../base/options/source-options.js';
import type { Source } from '../source.js';
import { checkXPaths } from './check-xpaths.js';
import { hasFileFields, type SiteOptions } from './schema.js';
import { siteScope } from './scope.js';
import { siteSource } from './site.js';
import type { SiteData } from './task.js';

export async function loadSite(config: SourceOptions & SiteOptions): Promise<Source<SiteData>> {
  await checkXPaths(config);
  let source = siteSource(config);
  if (config.documents) source = (await import('./documents.js')).withDocuments(source, siteScope(config));
  if (config.follow !== false && config.follow.canonical)
    source = (await import('./canonical.js')).withCanonical(source, config, siteScope(config));
  // Outermost, so that only the record that a page ends up giving has its files downloaded.
  if (hasFileFields(config)) source = (await import('./files.js')).withFiles(source, config);
  return source;
}
