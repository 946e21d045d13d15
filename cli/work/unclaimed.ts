// On AWS, a fetcher that cannot start writes nothing to the table, so a command has only the silence to go by.
import { readHead } from '../../shared/engine/state/head.js';
import type { Store } from '../../shared/store/ports/store.js';
import type { CommandContext } from '../context.js';

/** A follower wakes the keeper every 15 s, so by this time two messages have gone unanswered. */
const UNCLAIMED_MS = 25_000;
const LOOK_MS = 5_000;

/** A run is rightly left as it was requested while its source is paused, or its parent's run is being worked. */
async function isUnclaimed(store: Store, source: string, id: string, parent: string | undefined): Promise<boolean> {
  const { open, paused } = await readHead(store, source);
  if (open?.id !== id || open.phase !== 'requested' || paused) return false;
  const awaited = parent === undefined ? undefined : await readHead(store, parent);
  return awaited?.open === undefined || Boolean(awaited.paused);
}

/** Says so once. It never rejects: whoever follows the run reports a store that fails. */
export async function warnIfUnclaimed(
  { out, project }: Pick<CommandContext, 'out' | 'project'>,
  store: Store,
  { source, id }: { source: string; id: string },
  signal: AbortSignal,
): Promise<void> {
  const { clock } = store;
  const parent = (await project()).outline.sources[source]?.parent;
  let since = clock.now();
  while (clock.now() - since < UNCLAIMED_MS) {
    await clock.sleep(LOOK_MS, signal);
    if (signal.aborted) return;
    if (!(await isUnclaimed(store, source, id, parent).catch(() => false))) since = clock.now();
  }
  out.note(
    `${source}: nothing has picked up run ${id} in ${UNCLAIMED_MS / 1000} s. The fetchers may all be busy, or lack ` +
      'this source until `weir deploy`, or be unable to start, as when a secret cannot be read. In CloudWatch, see ' +
      'the log group with FetcherLogs in its name. The run stays open, and starts when they can.',
  );
}
