import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { type Command, Option } from 'commander';
import type { RunRef } from '../../shared/app/runs/start.js';
import { NoCursorToBackfill, UsageError } from '../../shared/base/errors.js';
import { commandLine, placeFlags } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy, WAIT_HELP } from './support/declare.js';
import { filled } from './support/flag-values.js';
import { waitForRuns } from './support/wait-for-runs.js';

interface RunOptions {
  sources: string[];
  wait?: boolean;
  full?: boolean;
  from?: string;
  to?: string;
  rekey?: boolean;
  allowErased?: boolean;
  accept?: boolean;
  allowDeletes?: boolean;
  id?: string;
  detach?: boolean;
}

/** The embedded store is worked only while a process runs, so this starts one that outlives the command. */
async function workInBackground({ flags, app }: CommandContext, words: readonly string[]): Promise<void> {
  const main = fileURLToPath(new URL('../main.js', import.meta.url));
  const log = await open(await app.detachedLog(), 'a', 0o600);
  // Without `--`, Node would take `--env-file` for its own flag.
  const child = spawn(process.execPath, ['--', main, ...placeFlags(flags), ...words], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log.fd, log.fd],
  });
  await once(child, 'spawn').finally(() => log.close());
  child.unref();
}

/** The service API names options as a program spells them, and the command's user knows them as flags. */
function inFlags(error: unknown): unknown {
  if (!(error instanceof NoCursorToBackfill)) return error;
  return new UsageError(
    `--from and --to need a source with a cursor, and ${error.source} has none; name the sources to backfill.`,
  );
}

async function run(context: CommandContext, options: RunOptions): Promise<number> {
  const { flags, out, app } = context;
  const { wait, detach } = options;
  const requested: RunRef[] = [];
  const pending = await app
    .start(options.sources, { ...options, shareId: detach, onRequested: (one) => requested.push(one) })
    .catch((error: unknown) => {
      for (const { source, id, joined } of requested)
        if (!joined) out.note(`${source}: run ${id} was started, and stays open`);
      throw inFlags(error);
    });
  const { id, config } = pending;
  if (!detach || id === undefined) return waitForRuns(context, pending, wait);

  const sources = pending.runs.map(({ source }) => source);
  if (config) await workInBackground(context, ['wait', ...(wait ? ['--wait'] : []), '--', id, ...sources]);
  out.note(`Follow it with ${commandLine(flags, 'wait', id)}.`);
  await out.result({ id, sources }, id);
  return EXIT.complete;
}

export function declareRun(program: Command): void {
  program
    .command('run')
    .description('join the open run, or start one, and work until only delay tiers remain')
    .argument('[sources...]', 'by default, all')
    .option('--wait', WAIT_HELP)
    .addOption(new Option('--full', 'read everything again, with no cursor or validator').conflicts(['from', 'to']))
    .option('--from <start>', 'backfill from this time or id, and leave the cursor alone', filled)
    .option('--to <end>', 'backfill up to this time or id', filled)
    .option('--rekey', 'accept a changed `key` or `ignore`')
    .option('--allow-erased', 'with --rekey, accept that erased records may return under new keys')
    .addOption(
      new Option('--accept', "take this walk's size, start pages, sitemaps and repeated texts as normal").conflicts([
        'from',
        'to',
      ]),
    )
    .option('--allow-deletes', 'as --accept, and delete more keys than `deletes.max` allows')
    .option('--id <id>', 'name the run; the same id again only asks for what a partial run lacks', filled)
    .option('--detach', 'start the run, print its id and return')
    .action(handledBy(run));
}
