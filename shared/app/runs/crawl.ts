// A crawl with no config file: one site source, made from a URL and a few options.
import { UsageError } from '../../base/errors.js';
import { rate as rateValue } from '../../base/options/values.js';
import { findConfigFile } from '../../config/load.js';
import { requestRun } from '../../engine/runs/run-requests.js';
import { cancelRun } from '../control/controls.js';
import { openProject } from '../workspace/project.js';
import { CRAWL_SOURCE, crawlFile, lastCrawlStart, saveCrawl } from '../workspace/saved-crawl.js';
import { typedUrl } from '../workspace/typed-url.js';
import type { Workspace } from '../workspace/workspace.js';
import type { PendingRuns } from './start.js';

export interface CrawlOptions {
  url: string;
  rate?: string;
  maxPages?: number;
  depth?: number;
  render?: boolean;
  documents?: boolean;
}

export interface StartedCrawl extends PendingRuns {
  source: string;
  /** The start URL of an unfinished crawl of another site, which was cancelled to make way for this one. */
  cancelled?: string | undefined;
}

/** Escapes what a config would read as a secret's name. */
const startOf = (typed: string): string => typedUrl(typed).replaceAll('${', () => '$${');

/** Two sources of one name would share their rows. */
async function refuseNameClash(workspace: Workspace): Promise<void> {
  if (!(await findConfigFile(process.cwd()))) return;
  // A crawl does not use the folder's config, so a config that fails to load does not stop it.
  const project = await workspace.project().catch(() => undefined);
  if (project?.outline.sources[CRAWL_SOURCE]) {
    throw new UsageError(
      `The config here has a source named ${CRAWL_SOURCE} already; add --dir to crawl into another folder.`,
    );
  }
}

/** `hasOwnDir` says that the user chose the store's folder, so it is not taken to be that of a config nearby. */
export async function startCrawl(
  workspace: Workspace,
  { url, rate, maxPages, depth, render, documents }: CrawlOptions,
  { hasOwnDir }: { hasOwnDir: boolean },
): Promise<StartedCrawl> {
  const [fault] = (rate !== undefined && rateValue.safeParse(rate).error?.issues) || [];
  if (fault) throw new UsageError(`--rate: ${fault.message}, not "${rate}"`);
  if (!hasOwnDir) await refuseNameClash(workspace);
  const start = startOf(url.trim());
  const site = { type: 'site', start, rate, render, documents, follow: { maxPages, maxDepth: depth } };
  const project = openProject({ file: crawlFile(workspace.dir), raw: { sources: { [CRAWL_SOURCE]: site } } });
  const config = await project.resolve();

  const store = await workspace.store();
  const last = await lastCrawlStart(workspace.dir);
  const cancelled = last !== undefined && last !== start && (await cancelRun(store, CRAWL_SOURCE)) ? last : undefined;
  await saveCrawl(project);
  const run = await requestRun(store, CRAWL_SOURCE, { kind: 'run' });
  return { source: CRAWL_SOURCE, runs: [{ source: CRAWL_SOURCE, ...run }], config, cancelled };
}
