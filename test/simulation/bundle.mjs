// The simulation runs from a bundle: there a lazy import takes no real time, and a long run is deaf to later edits.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const ROOT = join(HERE, '../..');

async function patched({ file, find, put }) {
  const text = await readFile(join(ROOT, file), 'utf8');
  const parts = text.split(find);
  if (parts.length !== 2)
    throw new Error(`${file} has ${find} ${parts.length - 1} times. Bring guards.mjs up to date.`);
  return parts.join(put);
}

/** Loads the simulation, with one patch to the product's text if one is given. */
export async function loadSimulation(patch) {
  const plugin = {
    name: 'simulation',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^node:zlib$/ }, ({ importer }) =>
        importer.startsWith(HERE) ? undefined : { path: join(HERE, 'zlib.ts') },
      );
      if (!patch) return;
      onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === join(ROOT, patch.file) ? { contents, loader: 'ts' } : undefined,
      );
    },
  };
  const contents = patch && (await patched(patch));
  const outfile = join(ROOT, '.cache', `simulation-${process.pid}.mjs`);
  await mkdir(join(ROOT, '.cache'), { recursive: true });
  await build({
    entryPoints: [join(HERE, 'run-seeds.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [plugin],
    logLevel: 'error',
  });
  return import(pathToFileURL(outfile).href).finally(() => rm(outfile));
}
