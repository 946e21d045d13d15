// How long the page's calls take on a large source. Usage: node bench/page/run.mjs [rows]
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openEmbedded } from '../../dist/shared/store/backends/embedded/open.js';
import { fill } from '../export/fill.mjs';

const rows = Number(process.argv[2] ?? 2_000_000);
const cwd = mkdtempSync(join(tmpdir(), 'weir-bench-'));
const sources = { s: { type: 'api', request: { url: 'http://127.0.0.1:9/' } } };
writeFileSync(join(cwd, 'weir.config.json'), JSON.stringify({ sources }));
await fill(join(cwd, '.weir'), 's', rows);
const main = join(import.meta.dirname, '../../dist/cli/main.js');
const ui = spawn(process.execPath, [main, 'ui', '--port', '0', '--json'], {
  cwd,
  stdio: ['ignore', 'pipe', 'inherit'],
});

async function measure(title, work, times = 9) {
  const took = [];
  for (let turn = 0; turn < times; turn++) {
    const began = performance.now();
    await work();
    took.push(performance.now() - began);
  }
  console.log(`| ${title} | ${Math.round(took.sort((a, b) => a - b)[Math.floor(times / 2)])} ms |`);
}

try {
  const url = new URL(JSON.parse((await once(ui.stdout, 'data'))[0]).url);
  const headers = { authorization: `Bearer ${url.hash.slice('#token='.length)}` };
  async function call(name, input) {
    const body = JSON.stringify({ source: 's', ...input });
    return (await fetch(new URL(`/api/${name}`, url), { method: 'POST', headers, body })).json();
  }
  const page = async (from) => assert.equal((await call('rows', { from, limit: 25 })).lines.length, 25);

  // `fill` stores no state for keys. The newest row's key has the longest search, so that one is given its state.
  const { key, seq } = JSON.parse((await call('rows', { limit: 1 })).lines[0])._weir;
  const store = openEmbedded(join(cwd, '.weir'));
  await store.keys.advance('s', 'bench', [[key, null, { hash: null, version: '', seq, seen: 1 }]]);
  store.close();

  console.log('| Call | Median time |\n|---|---|');
  await measure('The newest page', () => page());
  await measure('A page in the middle', () => page(Math.floor(rows / 2)));
  await measure("A key's newest row", async () => assert.equal((await call('key', { key })).lines.length, 1));
  async function search() {
    let found = 0;
    for (let from = seq; from !== null; ) {
      const { lines, older } = await call('key', { key, from });
      [found, from] = [found + lines.length, older];
    }
    assert.equal(found, 2);
  }
  await measure("A key's history, through every shard", search, 1);
} finally {
  ui.kill();
  await once(ui, 'close');
  rmSync(cwd, { recursive: true, force: true });
}
