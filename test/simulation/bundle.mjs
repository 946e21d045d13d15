// The simulation runs from a bundle: there a lazy import takes no real time, and a long run is deaf to later edits.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadTypeScript } from '../support/load-typescript.mjs';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const ROOT = join(HERE, '../..');

/** The text of the guard's file without the guard. Throws unless the patch fits in exactly one place. */
export async function patched({ file, find, put }) {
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
  return loadTypeScript(new URL('run-seeds.ts', import.meta.url), [plugin]);
}
