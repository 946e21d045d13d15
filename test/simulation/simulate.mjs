import { Command, Option } from 'commander';
import { count } from '../support/count-option.mjs';
import { loadSimulation } from './bundle.mjs';
import { GUARDS } from './guards.mjs';

const options = new Command('npm run simulate --')
  .description('Runs the engine under faults, on a virtual clock, and checks its promises after every step.')
  .option('--seeds <count>', 'how many seeds to run', count, 1000)
  .option('--from <seed>', 'the first seed', count, 1)
  .option('--failures <count>', 'stop once so many seeds have failed', count, 10)
  .option('--where <pattern>', 'skip the seeds whose plan does not match', (text) => new RegExp(text))
  .option(
    '--freeze <pattern>',
    'only freeze workers at the writes that match, while the source changes',
    (text) => new RegExp(text),
  )
  .option('--breaks <pattern>', 'count only the failures whose message matches', (text) => new RegExp(text))
  .option('--trace', 'print every step', false)
  .option('--json', 'print the report as JSON', false)
  .addOption(new Option('--without <guard>', 'remove a guard from the engine').choices(Object.keys(GUARDS)))
  .parse()
  .opts();

const { runSeeds } = await loadSimulation(GUARDS[options.without]);
process.exitCode = (await runSeeds(options)) ? 0 : 1;
