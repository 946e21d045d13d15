// `weir crawl` keeps the config that it made beside its state, so that `cat`, `failed`, `retry` and the rest work in a
// folder that has no config of its own.
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type ConfigFile, findConfigFile, loadConfigFile } from '../../config/load.js';

export const CRAWL_SOURCE = 'crawl';

export const crawlFile = (dir: string): string => join(dir, 'crawl.json');

/** The config of the last crawl in `dir`, unless the working folder has a config of its own. */
export async function savedCrawl(dir: string): Promise<ConfigFile | undefined> {
  if (!existsSync(crawlFile(dir)) || (await findConfigFile(process.cwd()))) return undefined;
  return loadConfigFile(crawlFile(dir), process.cwd());
}

/** Where the last crawl in this folder started. */
export async function lastCrawlStart(dir: string): Promise<string | undefined> {
  if (!existsSync(crawlFile(dir))) return undefined;
  return JSON.parse(await readFile(crawlFile(dir), 'utf8')).sources?.[CRAWL_SOURCE]?.start;
}

export async function saveCrawl({ file, raw }: ConfigFile): Promise<void> {
  const draft = `${file}.${process.pid}`;
  await writeFile(draft, `${JSON.stringify(raw, null, 2)}\n`, { mode: 0o600 });
  await rename(draft, file);
}
