import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UsageError } from '../../shared/base/errors.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { type RunRequest, runId } from '../../shared/engine/state/head.js';
import { DETACHED_LOG } from '../../shared/store/backends/embedded/layout.js';
import { chooseSources } from '../choose-sources.js';
import { commandLine, placeFlags } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { type RunRef, waitForRuns } from '../work/wait-for-runs.js';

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

/** On a laptop nothing works unless a process does, so one is left behind that outlives this command. */
async function workInBackground({ flags, dir }: CommandContext, words: readonly string[]): Promise<void> {
  const main = fileURLToPath(new URL('../main.js', import.meta.url));
  const log = await open(join(dir, DETACHED_LOG), 'a', 0o600);
  const child = spawn(process.execPath, [main, ...placeFlags(flags), ...words], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log.fd, log.fd],
  });
  await once(child, 'spawn').finally(() => log.close());
  child.unref();
}

function rangeOf({ from, to }: RunOptions, { sources }: ConfigOutline, chosen: readonly string[]): RunRequest['range'] {
  if (from === undefined && to === undefined) return undefined;
  const rangeless = chosen.find((name) => sources[name]?.type === 'site' || sources[name]?.type === 'feed');
  if (rangeless)
    throw new UsageError(
      `--from and --to need a source with a cursor, and ${rangeless} has none; name the sources to backfill.`,
    );
  return { from, to };
}

export default async function run(context: CommandContext, options: RunOptions): Promise<number> {
  const { flags, out } = context;
  const { rekey, allowErased, accept, allowDeletes, wait, detach } = options;
  const project = await context.project({ needsSecrets: !flags.aws });
  const sources = chooseSources(project.outline, options.sources);
  const range = rangeOf(options, project.outline, sources);
  const config = flags.aws ? undefined : await project.resolve(sources);

  const store = await context.store();
  const kind = range ? 'backfill' : options.full ? 'full' : 'run';
  // Detached runs share an id, so that one `weir wait` covers them all.
  const id = options.id ?? (detach ? runId(store.clock.now(), randomInt(1_000_000)) : undefined);
  const runs: RunRef[] = [];
  for (const source of sources) {
    const hooks = config && (config.sources[source]?.hooksDigest ?? '');
    const placed = await requestRun(store, source, {
      kind,
      id,
      range,
      rekey,
      allowErased,
      accept,
      allowDeletes,
      hooks,
    }).catch((error: unknown) => {
      for (const run of runs) if (!run.joined) out.note(`${run.source}: run ${run.id} was started, and stays open`);
      throw error;
    });
    runs.push({ source, ...placed });
  }
  if (!detach || id === undefined) return waitForRuns(context, runs, { config, wait });

  if (config) await workInBackground(context, ['wait', ...(wait ? ['--wait'] : []), '--', id, ...sources]);
  out.note(`Follow it with ${commandLine(flags, 'wait', id)}.`);
  await out.result({ id, sources }, id);
  return EXIT.complete;
}
