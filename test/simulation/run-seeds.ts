import { messageOf } from '../../shared/base/errors.js';
import { FAULTS } from './faults.js';
import { runSeed } from './run-seed.js';
import { Broken } from './world.js';

export interface Options {
  from: number;
  seeds: number;
  /** Stop once so many seeds have failed. */
  failures: number;
  where?: RegExp;
  freeze?: RegExp;
  /** Count only these failures. A missing guard can break several promises, and its test looks for one. */
  breaks?: RegExp;
  trace: boolean;
  json: boolean;
}

const PROGRESS_SEEDS = 5_000;

/** Prints a report, and says whether every seed held. */
export async function runSeeds(options: Options): Promise<boolean> {
  const { from, seeds, failures, where, freeze, breaks, trace, json } = options;
  // Every abort makes an error, and its stack would take much of the time.
  Error.stackTraceLimit = trace ? 20 : 0;
  const faults = Object.fromEntries(FAULTS.map((fault) => [fault, 0]));
  const report = {
    from,
    seeds: 0,
    steps: 0,
    runs: 0,
    rows: 0,
    faults,
    failed: [] as { seed: number; error: string }[],
  };
  const began = process.cpuUsage();

  for (let seed = from; seed < from + seeds && report.failed.length < failures; seed++) {
    const result = await runSeed(seed, { show: trace ? console.log : undefined, where, freeze });
    if (!result) continue;
    report.seeds++;
    for (const name of ['steps', 'runs', 'rows'] as const) report[name] += result[name];
    for (const [fault, count] of Object.entries(result.faults)) faults[fault] += count;
    if (report.seeds % PROGRESS_SEEDS === 0) console.error(`${report.seeds} seeds, ${report.failed.length} failed`);
    if (result.error === undefined || (breaks && !breaks.test(messageOf(result.error)))) continue;
    report.failed.push({ seed, error: messageOf(result.error) });
    if (!json) console.log(`Seed ${seed} failed. ${messageOf(result.error)}`);
    if (trace && !(result.error instanceof Broken)) console.error(result.error);
  }

  const { user, system } = process.cpuUsage(began);
  const cpuMsPerSeed = Math.round((user + system) / 100 / Math.max(1, report.seeds)) / 10;
  if (json) {
    console.log(JSON.stringify({ ...report, cpuMsPerSeed }));
  } else {
    const show = (count: number, what: string) => console.log(`${count.toLocaleString('en').padStart(13)}  ${what}`);
    show(report.seeds, `seeds from ${from}, at ${cpuMsPerSeed} ms of CPU each`);
    for (const name of ['steps', 'runs', 'rows'] as const) show(report[name], name);
    show(
      Object.values(faults).reduce((sum, count) => sum + count),
      'faults:',
    );
    for (const [fault, count] of Object.entries(faults)) show(count, `  ${fault}`);
    show(report.failed.length, 'seeds failed');
    if (report.failed[0] && !trace)
      console.log(`To see every step: npm run simulate -- --from ${report.failed[0].seed} --seeds 1 --trace`);
  }
  return report.failed.length === 0;
}
