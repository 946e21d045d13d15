// Has the built command write `stores/<version>/`, with what it then says of that store.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { ORIGIN, startOrigin } from './origin.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const target = join(ROOT, 'test/releases/stores', version);
if (existsSync(target)) throw new Error(`${target} exists. Remove it first, but only if ${version} is not released.`);

const site = (name) => ({
  type: 'site',
  start: [`${ORIGIN}/${name}/`],
  extract: [{ match: `/${name}/?*`, fields: { title: 'h1' } }],
});
const CONFIG = {
  name: 'stored',
  defaults: { rate: 'unlimited' },
  sources: {
    shop: { ...site('shop'), archive: true, deletes: true },
    notes: { ...site('notes'), retry: { server: [], tiers: ['1h'] } },
    orders: {
      type: 'api',
      request: { url: `${ORIGIN}/orders` },
      records: 'data',
      paginate: { type: 'after', param: 'after', hasMorePath: 'more' },
      incremental: { field: 'updated', param: 'since' },
    },
    tags: { type: 'api', request: { url: `${ORIGIN}/tags` } },
  },
};
const READINGS = ['verify', 'runs', 'failed', 'shards', 'cursor show', 'cat shop --latest'];

const dir = mkdtempSync(join(tmpdir(), 'weir-release-'));
const store = join(dir, 'store');
const origin = await startOrigin(1);

/** Runs a command that must end in that way. It is killed as it asks for a URL that holds `killAt`. */
async function weir(end, command, killAt) {
  const args = [join(ROOT, 'dist/cli/main.js'), '--dir', 'store', '--json', ...command.split(' ')];
  const child = spawn(process.execPath, args, { cwd: dir, timeout: 60_000 });
  if (killAt) origin.server.prependListener('request', ({ url }) => url.includes(killAt) && child.kill('SIGKILL'));
  const [[code, signal], out, errors] = await Promise.all([
    once(child, 'close'),
    text(child.stdout),
    text(child.stderr),
  ]);
  if ((code ?? signal) !== end) throw new Error(`weir ${command} ended with ${code ?? signal}:\n${errors}`);
  return out.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

async function fillStore() {
  await weir(0, 'run shop orders');
  await weir(3, 'run notes');
  origin.day = 2;
  await weir(0, 'run shop');
  await weir(0, 'compact shop');
  await weir(0, `erase shop ${ORIGIN}/shop/a`);
  // A file in the way of its shard's folder stops this run just past its commit point.
  const obstacle = join(store, `data/tags/dt=${new Date().toISOString().slice(0, 10)}`);
  mkdirSync(dirname(obstacle));
  writeFileSync(obstacle, '');
  await weir(1, 'run tags --id unsealed');
  rmSync(dirname(obstacle), { recursive: true });
  await weir('SIGKILL', 'run orders --id killed', 'after=6');
  for (const folder of ['pending/tags', 'staging/orders']) {
    const path = join(store, folder);
    if (!existsSync(path) || readdirSync(path).length === 0) throw new Error(`The runs left nothing in ${folder}.`);
  }
}

function refuseLocalPaths() {
  for (const name of readdirSync(dir, { recursive: true })) {
    if (!statSync(join(dir, name)).isFile()) continue;
    const bytes = readFileSync(join(dir, name));
    const content = bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes;
    if ([ROOT, basename(dir)].some((path) => content.includes(path))) throw new Error(`${name} holds a local path.`);
  }
}

try {
  const writeJson = (name, value) => writeFileSync(join(dir, name), `${JSON.stringify(value, null, 2)}\n`);
  writeJson('weir.config.json', CONFIG);
  await fillStore();
  const readings = {};
  for (const command of READINGS) readings[command] = await weir(0, command);
  writeJson('readings.json', { writtenAt: new Date().toISOString(), readings });
  refuseLocalPaths();
  cpSync(dir, target, { recursive: true });
  console.log(`Wrote ${target}.`);
} finally {
  await origin.close();
  rmSync(dir, { recursive: true });
}
