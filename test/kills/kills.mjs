import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { count } from '../support/count-option.mjs';
import { loadTypeScript } from '../support/load-typescript.mjs';

const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

function describe(report) {
  const {
    kills,
    rounds,
    byPhase,
    afterCommitPoint,
    doubledInRewrite,
    threaded,
    inTransaction,
    rows,
    tableRows,
    lost,
    repeated,
    faults,
  } = report;
  const line = (name, number, note = '') => `${name.padEnd(14)}${String(number).padStart(6)}  ${note}`.trimEnd();
  const unfinished = (phase) => (afterCommitPoint[phase] ? `${afterCommitPoint[phase]} after the commit point` : '');
  return [
    line('kills', kills, `in ${rounds} rounds; ${threaded} of a process with a sealing thread`),
    ...Object.entries(byPhase).map(([phase, number]) => line(`  ${phase}`, number, unfinished(phase))),
    line('rolled back', inTransaction, 'kills of any phase that left a load unfinished'),
    line('rows', rows, `and ${tableRows} in the tables`),
    line('rows lost', lost.length, lost.slice(0, 3).join('; ')),
    line('rows repeated', repeated.length, repeated.slice(0, 3).join('; ')),
    line('other faults', faults.length),
    ...faults.slice(0, 5).map((fault) => `  ${fault.slice(0, 600)}`),
    `After ${doubledInRewrite} kills a glob saw rows twice, as it may while a compaction or an erasure is unfinished.`,
  ].join('\n');
}

const { kills, seed, scale, load, json } = new Command('npm run kills --')
  .description('Kills the built command at random moments, and checks what readers see after each kill.')
  .option('--kills <count>', 'how many', count, 200)
  .option('--seed <seed>', "decides the origins' changes and the kills' delays", count, 1)
  .option('--scale <factor>', "multiplies the API's 300 records", count, 1)
  .option('--no-load', 'load no destination, and so need no PostgreSQL')
  .option('--json', 'print the report as JSON', false)
  .parse()
  .opts();

const { runKills, hasHeld } = await loadTypeScript(new URL('run-kills.ts', import.meta.url));
const onRound = (soFar) => soFar.rounds % 5 === 0 && console.error(`${soFar.kills} of ${kills} kills`);
const { startPostgres } = await loadTypeScript(new URL('../support/postgres.ts', import.meta.url));
const postgres = load ? await startPostgres() : undefined;
const report = await runKills({ cli, kills, seed, scale, database: postgres?.url, onRound }).finally(() =>
  postgres?.close(),
);
console.log(json ? JSON.stringify(report) : describe(report));
process.exitCode = hasHeld(report) ? 0 : 1;
