// Rows sealed a second for one source on AWS. `npm run bench:cost` ends with this, and this file runs it alone.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ASSUMED } from '../../dist/shared/app/estimate/plan.js';
import { DEFAULT_MEMORY_MB } from '../../dist/shared/config/aws.js';
import { orders, ordersSource } from '../speed/api-rows.mjs';
import { serving } from '../speed/measure.mjs';
import { printGoal } from '../speed/report.mjs';
import { loadTestParts } from './load.mjs';
import { withEmulators } from './on-emulators.mjs';

const ROWS = { probe: 10_000, run: 200_000 };
const api = (url) => ({ ...ordersSource(url), key: 'id' });

function measureCpu(parts) {
  return withEmulators(parts, (location) =>
    serving(orders(ROWS.probe).handle, async (url) => {
      const probe = [join(import.meta.dirname, 'cpu-probe.mjs'), JSON.stringify({ location, source: api(url) })];
      return JSON.parse((await promisify(execFile)(process.execPath, probe)).stdout);
    }),
  );
}

export async function printSealingRate(parts) {
  const cpuMs = await measureCpu(parts);
  console.log(`\nSealing ${ROWS.run.toLocaleString('en')} new API rows of one source, at ${DEFAULT_MEMORY_MB} MB`);
  console.log(
    `  CPU ms: ${Object.entries(cpuMs)
      .map(([kind, ms]) => `${kind} ${ms.toPrecision(2)}`)
      .join(', ')}`,
  );
  const stack = { source: api('http://api.test'), memoryMb: DEFAULT_MEMORY_MB, latencyMs: ASSUMED.latencyMs, cpuMs };
  const { summary, warm, whole } = await parts.sealingRates({ ...stack, handle: orders(ROWS.run).handle });
  if (summary.status !== 'complete' || summary.rows !== ROWS.run)
    throw new Error(`The run is ${summary.status} with ${summary.rows} of ${ROWS.run} rows.`);
  console.log(`  rows/s over the whole run, from cold functions: ${whole.toFixed(0)}`);
  printGoal("rows/s over the run's second half", warm, { atLeast: 2_000 });
}

if (process.argv[1] === import.meta.filename) await printSealingRate(await loadTestParts());
