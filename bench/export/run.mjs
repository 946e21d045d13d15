// Peak memory and CPU time of `weir cat --latest` and `weir export`. Usage: node bench/export/run.mjs [rows]
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fill } from './fill.mjs';

const rows = Number(process.argv[2] ?? 5_000_000);
const weir = ['--require', join(import.meta.dirname, 'usage.cjs'), join(import.meta.dirname, '../../dist/cli/main.js')];
const cwd = mkdtempSync(join(tmpdir(), 'weir-bench-'));

async function countLines(stream) {
  let count = 0;
  for await (const chunk of stream) for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
  return count;
}

async function measure(command, expected) {
  const args = [...weir, ...command.split(' '), '--json'];
  const { stdout, stdio } = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] });
  const counting = command.startsWith('cat') ? countLines(stdout) : json(stdout).then((result) => result.rows);
  const [written, { maxRSS, userCPUTime, systemCPUTime }] = await Promise.all([counting, json(stdio[3])]);
  assert.equal(written, expected);
  const seconds = Math.round((userCPUTime + systemCPUTime) / 1e6);
  console.log(`| \`${command}\` | ${written} | ${Math.round(maxRSS / 1024)} MB | ${seconds} s |`);
}

try {
  const sources = { s: { type: 'api', request: { url: 'http://127.0.0.1:9/' } } };
  writeFileSync(join(cwd, 'weir.config.json'), JSON.stringify({ sources }));
  const live = await fill(join(cwd, '.weir'), 's', rows);
  console.log('| Command | Rows written | Peak memory | CPU time |\n|---|---|---|---|');
  await Promise.all([
    measure('cat s --latest', live),
    measure('export s --out s.csv', rows),
    measure('export s --out s.sqlite', rows),
    measure('export s --out s.parquet', rows),
    measure('export s --latest --out latest.parquet', live),
  ]);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
