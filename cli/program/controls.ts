import type { Command } from 'commander';
import { filled, runs } from './declare.js';

export function addControls(program: Command): void {
  program.commandsGroup('Control:');
  program
    .command('pause')
    .description('stop fetching for a source, losing nothing')
    .argument('<source>')
    .action(runs(() => import('../commands/pause.js')));
  program
    .command('resume')
    .description('go on with a paused source')
    .argument('<source>')
    .action(runs(() => import('../commands/resume.js')));
  program
    .command('cancel')
    .description("end a source's open run, keeping its rows")
    .argument('<source>')
    .action(runs(() => import('../commands/cancel.js')));
  program
    .command('reset')
    .description("forget a source's state and remove its output")
    .argument('<source>')
    .option('-y, --yes', 'do not ask')
    .action(runs(() => import('../commands/reset.js')));
}

export function addCursor(program: Command): void {
  const part = (name: 'show' | 'set' | 'history' | 'rebuild') =>
    runs(async () => ({ default: (await import('../commands/cursor.js'))[name] }));
  const cursor = program.command('cursor').description("see, set, restore or rebuild a source's cursor");
  cursor
    .command('show')
    .description('print the cursor')
    .argument('[sources...]', 'by default, all')
    .action(part('show'));
  cursor
    .command('set')
    .description('say where the next incremental run starts')
    .argument('<source>')
    .argument('[value]', 'a time, an id or a token, or the JSON that `show` prints')
    .option('--run <id>', 'restore the cursor that this run left', filled)
    .option('--clear', 'forget the cursor, so that the next run is full')
    .action(part('set'));
  cursor
    .command('history')
    .description('list the cursors of the last seven days')
    .argument('[sources...]', 'by default, all')
    .action(part('history'));
  cursor
    .command('rebuild')
    .description('derive the cursor from the shards')
    .argument('<source>')
    .action(part('rebuild'));
}
