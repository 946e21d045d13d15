import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Imports a TypeScript module from a script, which Node 20 cannot do by itself. */
export async function loadTypeScript(url, plugins = []) {
  const cache = new URL('../../.cache/', import.meta.url);
  const outfile = new URL(`script-${randomUUID()}.mjs`, cache);
  await mkdir(cache, { recursive: true });
  await build({
    entryPoints: [fileURLToPath(url)],
    outfile: fileURLToPath(outfile),
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins,
    logLevel: 'error',
  });
  return import(outfile.href).finally(() => rm(outfile));
}
