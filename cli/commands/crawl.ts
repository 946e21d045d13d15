import { openProject } from '../../library/project.js';
import { cancelRun } from '../../shared/app/control/controls.js';
import { UsageError } from '../../shared/base/errors.js';
import { isHttpUrl, rate as rateValue } from '../../shared/base/options/values.js';
import { findConfigFile } from '../../shared/config/load.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { commandLine } from '../command-line.js';
import { type CommandContext, refuseAws } from '../context.js';
import { CRAWL_SOURCE, crawlFile, lastCrawlStart, saveCrawl } from '../saved-crawl.js';
import { waitForRuns } from '../work/wait-for-runs.js';

interface CrawlOptions {
  url: string;
  rate?: string;
  maxPages?: number;
  depth?: number;
}

/** As an address bar reads it. */
function startOf(typed: string): string {
  const isBare = /^[^/:]+(:\d+)?(\/|$)/.test(typed);
  const scheme = /^(localhost|127(\.\d+){3})\b/.test(typed) ? 'http' : 'https';
  const url = isBare ? `${scheme}://${typed}` : typed;
  if (!isHttpUrl(url)) throw new UsageError(`Expected a URL such as https://example.com/, not "${typed}".`);
  return url.replaceAll('${', () => '$${');
}

/** Two sources of one name would share their rows. */
async function refuseNamesake(context: CommandContext): Promise<void> {
  if (!(await findConfigFile(process.cwd()))) return;
  const project = await context.project().catch(() => undefined);
  if (project?.outline.sources[CRAWL_SOURCE]) {
    throw new UsageError(
      `The config here has a source named ${CRAWL_SOURCE} already; add --dir to crawl into another folder.`,
    );
  }
}

export default async function crawl(
  context: CommandContext,
  { url, rate, maxPages, depth }: CrawlOptions,
): Promise<number> {
  const { flags, out, dir } = context;
  refuseAws(context, 'a stack runs only the sources that it was deployed with.');
  if (flags.config) throw new UsageError('crawl takes no config; `weir run` runs the sources of one.');
  const [fault] = (rate !== undefined && rateValue.safeParse(rate).error?.issues) || [];
  if (fault) throw new UsageError(`--rate: ${fault.message}, not "${rate}"`);
  if (!flags.dir) await refuseNamesake(context);
  const start = startOf(url.trim());
  const source = { type: 'site', start, rate, follow: { maxPages, maxDepth: depth } };
  const project = openProject({ file: crawlFile(dir), raw: { sources: { [CRAWL_SOURCE]: source } } });
  const config = await project.resolve();

  const store = await context.store();
  const last = await lastCrawlStart(dir);
  if (last !== undefined && last !== start && (await cancelRun(store, CRAWL_SOURCE))) {
    out.note(`The unfinished crawl of ${last} is cancelled; its rows are kept.`);
  }
  await saveCrawl(project);
  const run = await requestRun(store, CRAWL_SOURCE, { kind: 'run' });
  const code = await waitForRuns(context, [{ source: CRAWL_SOURCE, ...run }], { config });
  out.note(`Read the pages with ${commandLine(flags, 'cat', CRAWL_SOURCE)}.`);
  return code;
}
