// The emulators' helpers and the virtual clock are the tests' own, and are TypeScript, so they are bundled first.
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const ZLIB = join(ROOT, 'test/simulation/zlib.ts');

const PARTS = `
  export * from './bench/cost/many-hosts.ts';
  export * from './bench/cost/virtual-stack.ts';
  export { LATENCY_MS } from './shared/app/estimate/plan.ts';
  export { awsEnvironment, startDynalite, startFauxqs } from './test/support/emulators.ts';
  export { sqsEvent } from './test/support/poller.ts';
  export { createAwsResources, functionEnvironment } from './test/support/stores.ts';`;

export async function loadTestParts() {
  const outfile = join(ROOT, '.cache', `cost-${process.pid}.mjs`);
  const setup = ({ onResolve }) =>
    onResolve({ filter: /^node:zlib$/ }, ({ importer }) => (importer === ZLIB ? undefined : { path: ZLIB }));
  await mkdir(join(ROOT, '.cache'), { recursive: true });
  await build({
    stdin: { contents: PARTS, resolveDir: ROOT },
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [{ name: 'zlib', setup }],
    logLevel: 'error',
  });
  return import(pathToFileURL(outfile).href).finally(() => rm(outfile));
}
