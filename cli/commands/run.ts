import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { requestRun } from '../../shared/engine/run-requests.js';
import { UsageError } from '../../shared/errors.js';
import { chooseSources } from '../choose-sources.js';
import { commandLine, placeFlags } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { type RunRef, seeThrough } from '../see-through.js';

interface RunOptions {
  sources: string[];
  wait?: boolean;
  full?: boolean;
  from?: string;
  to?: string;
  rekey?: boolean;
  allowDeletes?: boolean;
  id?: string;
  detach?: boolean;
}

/** An id goes into the names of shards. */
const RUN_ID = /^[a-z\d][\w.:+=@-]{0,199}$/i;

/** On a laptop nothing works unless a process does, so one is left behind that outlives this command. */
async function workInBackground({ flags, dir }: CommandContext, runs: readonly RunRef[], wait = false): Promise<void> {
  const main = fileURLToPath(new URL('../main.js', import.meta.url));
  const log = await open(join(dir, 'detached.log'), 'a');
  for (const id of new Set(runs.map((run) => run.id))) {
    const sources = runs.filter((run) => run.id === id).map((run) => run.source);
    const words = [main, 'wait', id, ...sources, ...(wait ? ['--wait'] : []), ...placeFlags(flags)];
    const child = spawn(process.execPath, words, {
      detached: true,
      windowsHide: true,
      stdio: ['ignore', log.fd, log.fd],
    });
    await once(child, 'spawn');
    child.unref();
  }
  await log.close();
}

export default async function run(context: CommandContext, options: RunOptions): Promise<number | undefined> {
  const { flags, out } = context;
  const { from, to, id, rekey, allowDeletes, wait } = options;
  if (id !== undefined && !RUN_ID.test(id)) {
    throw new UsageError(
      '--id takes up to 200 letters, digits and any of _ . : + = @ -, starting with a letter or a digit.',
    );
  }
  const project = await context.project({ needsSecrets: !flags.aws });
  const sources = chooseSources(project.outline, options.sources);
  const range = from === undefined && to === undefined ? undefined : { from, to };
  const rangeless =
    range && sources.find((source) => /^(site|feed)$/.test(project.outline.sources[source]?.type ?? ''));
  if (rangeless)
    throw new UsageError(
      `--from and --to need a source with a cursor, and ${rangeless} has none; name the sources to backfill.`,
    );
  const config = flags.aws ? undefined : await project.resolve(sources);

  const store = await context.store();
  const kind = range ? 'backfill' : options.full ? 'full' : 'run';
  const runs: (RunRef & { joined: boolean })[] = [];
  for (const source of sources)
    runs.push({ source, ...(await requestRun(store, source, { kind, id, range, rekey, allowDeletes })) });

  if (!options.detach) {
    for (const run of runs) out.note(`${run.source}: ${run.joined ? 'joined' : 'started'} run ${run.id}`);
    return seeThrough(context, runs, { config, wait });
  }
  if (config) await workInBackground(context, runs, wait);
  for (const run of runs) {
    out.note(
      `${run.source}: ${run.joined ? 'joined' : 'started'}; follow it with ${commandLine(flags, 'wait', run.id)}`,
    );
    await out.result(run, run.id);
  }
  return undefined;
}
