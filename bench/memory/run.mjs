// Peak memory of the workloads in cases.mjs. Usage: node bench/memory/run.mjs [--weir path/to/main.js] [--scale 0.1] [case ...]
import { spawn } from 'node:child_process';
import { join, resolve } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { scratch, WEIR } from '../speed/measure.mjs';
import * as workloads from './cases.mjs';

const cases = { ...workloads };
const { values, positionals } = parseArgs({
  options: { weir: { type: 'string', default: WEIR }, scale: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const command = ['--require', join(import.meta.dirname, '../export/usage.cjs'), resolve(values.weir)];

console.log('| Case | Peak MB | Seconds | CPU seconds |\n|---|--:|--:|--:|');
for (const name of positionals.length > 0 ? positionals : Object.keys(cases)) {
  const folder = scratch();
  let figures;
  async function weir(...args) {
    const began = performance.now();
    const options = { cwd: folder, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] };
    const { stdout, stdio } = spawn(process.execPath, [...command, ...args, '--json', '--log-level', 'warn'], options);
    const [result, { maxRSS, userCPUTime, systemCPUTime }] = await Promise.all([text(stdout), json(stdio[3])]);
    figures = [maxRSS / 1024, (performance.now() - began) / 1e3, (userCPUTime + systemCPUTime) / 1e6];
    return result
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }
  await cases[name]({ folder, weir }, Number(values.scale));
  console.log(`| ${name} | ${figures.map(Math.round).join(' | ')} |`);
}
