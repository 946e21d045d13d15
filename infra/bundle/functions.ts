import { copyFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { hasLoads } from '../../shared/app/status/metrics.js';
import { valueAt } from '../../shared/base/tree.js';
import { outlineConfig } from '../../shared/config/config.js';
import type { ConfigFile } from '../../shared/config/load.js';
import { CONFIG_MODULE, writeConfigModule } from './config-module.js';
import { LAMBDA_BUILD, ownModule } from './esbuild-options.js';
import { refuseLiteralCredentials } from './literal-credentials.js';

/** Folders whose `index.mjs` exports `handler`. */
export interface Bundles {
  fetcher: string;
  scheduler: string;
}

/** Only a stack with destinations gets the code that loads them. */
function fetcherEntry({ file, raw, hookDigests = {} }: ConfigFile): string {
  const args = `config, ${JSON.stringify(hookDigests)}`;
  const handler = hasLoads(outlineConfig(raw, { file }))
    ? `import { loadingHandler } from './loader.js';
      export const handler = loadingHandler(${args});`
    : `import { withDoctor } from './doctor.js';
      import { fetcherHandler } from './fetcher.js';
      export const handler = withDoctor(config, fetcherHandler(${args}));`;
  return `
    import deployed from './${CONFIG_MODULE}';
    import { withExactNumbers } from './exact-numbers.js';
    const config = withExactNumbers(deployed);
    ${handler}`;
}

const SCHEDULER_ENTRY = `export { handler } from './scheduler.js';`;

/** Builds both functions below `outdir`. The same code and config give the same bytes, wherever they are built. */
export async function bundleFunctions(config: ConfigFile, outdir: string): Promise<Bundles> {
  refuseLiteralCredentials(config);
  const configModule = await writeConfigModule(config, outdir);
  const bundles = { fetcher: resolve(outdir, 'fetcher'), scheduler: resolve(outdir, 'scheduler') };
  // A library that only some configs need is left out of the others' bundles, where nothing ever imports it.
  const unused = setsAnywhere(config.raw, ['hooks', 'parse']) ? [] : ['cheerio'];
  if (!setsAnywhere(config.raw, ['render'])) unused.push('*/render-client.js');
  await Promise.all([
    bundleHandler(fetcherEntry(config), bundles.fetcher, unused),
    bundleHandler(SCHEDULER_ENTRY, bundles.scheduler, ['cheerio']),
  ]);
  if (setsAnywhere(config.raw, ['documents'])) await bundleDocumentReader(bundles.fetcher);
  await copyFile(configModule, join(bundles.fetcher, CONFIG_MODULE));
  return bundles;
}

/** Whether a source, or `defaults`, gives this key a value other than false. */
function setsAnywhere(raw: unknown, keys: string[]): boolean {
  const sources = Object.values(valueAt(raw, ['sources']) ?? {});
  return [valueAt(raw, ['defaults']), ...sources].some((source) => valueAt(source, keys));
}

/** The fetcher starts this file as a process of its own, and looks for it beside itself. */
async function bundleDocumentReader(outdir: string): Promise<void> {
  await build({
    ...LAMBDA_BUILD,
    stdin: { contents: `import './document-reader.mjs';`, resolveDir: ownModule('shared/formats/documents') },
    outfile: join(outdir, 'document-reader.mjs'),
  });
}

/** Bundles to one file, since with code splitting a lazily imported CommonJS package loses its named exports. */
async function bundleHandler(entry: string, outdir: string, unused: string[]): Promise<void> {
  await rm(outdir, { recursive: true, force: true });
  await build({
    ...LAMBDA_BUILD,
    stdin: { contents: entry, resolveDir: ownModule('functions') },
    // These functions start no browser.
    external: [`./${CONFIG_MODULE}`, 'playwright-core', ...unused],
    // The SDK's ES modules let the commands that are never called be left out.
    mainFields: ['module', 'main'],
    outfile: join(outdir, 'index.mjs'),
  });
}
