// Builds the renderer function: Weir's code, playwright-core, and the compressed browser.
import { cp, readdir, rm, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';
import {
  findLambdaBrowser,
  INSTALL_LAMBDA_BROWSER,
  needsLambdaBrowser,
} from '../../shared/app/workspace/lambda-browser.js';
import { UsageError } from '../../shared/base/errors.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { LAMBDA_BUILD, ownModule } from './esbuild-options.js';

/** Lambda's limit on unzipped code. Its 50 MB limit on a zip does not apply, since the CDK uploads through S3. */
const MAX_BYTES = 250 * 2 ** 20;

/** The entry of `@sparticuz/chromium`, or nothing if no source needs it. */
function requireLambdaBrowser(file: string, outline: ConfigOutline): string | undefined {
  if (!needsLambdaBrowser(outline)) return undefined;
  const entry = findLambdaBrowser(file);
  if (!entry) throw new UsageError(`${file}: ${INSTALL_LAMBDA_BROWSER}`);
  return entry;
}

function rendererEntry(browser: string | undefined): string {
  if (!browser) return `import { rendererHandler } from './renderer.js'; export const handler = rendererHandler();`;
  return `
    import chromium from ${JSON.stringify(browser)};
    import { rendererHandler } from './renderer.js';
    export const handler = rendererHandler((folder) => chromium.executablePath(folder));`;
}

/** playwright-core reads its own files by path, so it is copied and not bundled. */
async function addBrowserFiles(browser: string | undefined, outdir: string): Promise<void> {
  const playwright = dirname(createRequire(import.meta.url).resolve('playwright-core/package.json'));
  const filter = (path: string): boolean => !/^[\\/](types|lib[\\/]vite)$/.test(path.slice(playwright.length));
  await cp(playwright, join(outdir, 'node_modules/playwright-core'), { recursive: true, dereference: true, filter });
  if (browser) await cp(join(dirname(browser), '../bin'), join(outdir, 'bin'), { recursive: true, dereference: true });

  const files = await Promise.all((await readdir(outdir, { recursive: true })).map((name) => stat(join(outdir, name))));
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (bytes > MAX_BYTES) {
    throw new UsageError(
      `The renderer function would be ${Math.ceil(bytes / 2 ** 20)} MB, and Lambda takes 250. ` +
        'Install an earlier release of @sparticuz/chromium.',
    );
  }
}

/** Gives the bundle's folder, or nothing if no source renders. The bundle holds nothing of the config. */
export async function bundleRenderer(
  file: string,
  outline: ConfigOutline,
  outdir: string,
): Promise<string | undefined> {
  if (!Object.values(outline.sources).some(({ browser }) => browser)) return undefined;
  const browser = requireLambdaBrowser(file, outline);
  const folder = resolve(outdir, 'renderer');
  await rm(folder, { recursive: true, force: true });
  await build({
    ...LAMBDA_BUILD,
    stdin: { contents: rendererEntry(browser), resolveDir: ownModule('functions') },
    external: ['playwright-core'],
    mainFields: ['module', 'main'],
    outfile: join(folder, 'index.mjs'),
  });
  await addBrowserFiles(browser, folder);
  return folder;
}
