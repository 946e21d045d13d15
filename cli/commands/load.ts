import type { Command } from 'commander';
import { UsageError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { describeLoad, loadExitCode, loadNotes } from '../print/load-text.js';
import { handledBy } from './support/declare.js';
import { filled } from './support/flag-values.js';
import { stopOnSignals } from './support/signals.js';

interface LoadOptions {
  destinations: string[];
  source?: string[];
  reload?: boolean;
}

async function load(context: CommandContext, { destinations, source, reload }: LoadOptions): Promise<number> {
  const { app, out } = context;
  if (Object.keys((await app.project()).outline.destinations).length === 0)
    throw new UsageError('The config has no `destinations`, so there is nothing to load.');
  const stop = stopOnSignals(out, false);
  const results = await app.load(destinations, { sources: source, reload, signal: stop.signal });
  if (results.length === 0) out.note('There is nothing to load yet.');
  for (const result of results) {
    await out.result(result, describeLoad(result));
    for (const note of loadNotes(context, result)) out.note(note);
  }
  return stop.exitCode ?? loadExitCode(results);
}

export function declareLoad(program: Command): void {
  program
    .command('load')
    .description('load the commits that the destinations lack')
    .argument('[destinations...]', 'by default, all')
    .option('--source <name>', 'load only this source; may be repeated', (name, names: string[] = []) => [
      ...names,
      filled(name),
    ])
    .option('--reload', "replace the tables' rows, from the first commit on")
    .action(handledBy(load));
}
