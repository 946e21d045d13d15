import { copyFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import type { ConfigFile } from '../../shared/config/load.js';
import { CONFIG_MODULE, writeConfigModule } from './config-module.js';
import { LAMBDA_BUILD, ownModule } from './esbuild-options.js';
import { refuseLiteralCredentials } from './literal-credentials.js';

/** Folders whose `index.mjs` exports `handler`. */
export interface Bundles {
  fetcher: string;
  scheduler: string;
}

const fetcherEntry = ({ hookDigests }: ConfigFile): string => `
  import deployed from './${CONFIG_MODULE}';
  import { withDoctor } from './doctor.js';
  import { withExactNumbers } from './exact-numbers.js';
  import { fetcherHandler } from './fetcher.js';
  const config = withExactNumbers(deployed);
  export const handler = withDoctor(config, fetcherHandler(config, ${JSON.stringify(hookDigests ?? {})}));`;

const SCHEDULER_ENTRY = `export { handler } from './scheduler.js';`;

/** Builds both functions below `outdir`. The same code and config give the same bytes, wherever they are built. */
export async function bundleFunctions(config: ConfigFile, outdir: string): Promise<Bundles> {
  refuseLiteralCredentials(config);
  const configModule = await writeConfigModule(config, outdir);
  const bundles = { fetcher: resolve(outdir, 'fetcher'), scheduler: resolve(outdir, 'scheduler') };
  await Promise.all([
    bundleHandler(fetcherEntry(config), bundles.fetcher),
    bundleHandler(SCHEDULER_ENTRY, bundles.scheduler),
  ]);
  await copyFile(configModule, join(bundles.fetcher, CONFIG_MODULE));
  return bundles;
}

/** Bundles to one file, since with code splitting a lazily imported CommonJS package loses its named exports. */
async function bundleHandler(entry: string, outdir: string): Promise<void> {
  await rm(outdir, { recursive: true, force: true });
  await build({
    ...LAMBDA_BUILD,
    stdin: { contents: entry, resolveDir: ownModule('functions') },
    // These functions start no browser.
    external: [`./${CONFIG_MODULE}`, 'playwright-core'],
    // The SDK's ES modules let the commands that are never called be left out.
    mainFields: ['module', 'main'],
    outfile: join(outdir, 'index.mjs'),
  });
}
