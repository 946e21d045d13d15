// On AWS, a fetcher that cannot start writes nothing to the table, so the only sign is that the run does not start.
import { readHead } from '../../engine/state/head.js';
import type { Store } from '../../store/ports/store.js';

/** Whoever follows a run wakes the keeper every 15 s, so by this time two messages have gone unanswered. */
const UNCLAIMED_MS = 25_000;
const LOOK_MS = 5_000;

/** It is normal for a run not to start while its source is paused, or while its parent's run is being worked. */
async function isUnclaimed(store: Store, source: string, id: string, parent: string | undefined): Promise<boolean> {
  const { open, paused } = await readHead(store, source);
  if (open?.id !== id || open.phase !== 'requested' || paused) return false;
  const awaited = parent === undefined ? undefined : await readHead(store, parent);
  return awaited?.open === undefined || Boolean(awaited.paused);
}

/** Warns at most once. It ignores errors from the store, since the code that follows the run reports them. */
export async function warnIfUnclaimed(
  store: Store,
  { source, id, parent }: { source: string; id: string; parent: string | undefined },
  signal: AbortSignal,
  warn: (warning: string) => void,
): Promise<void> {
  const { clock } = store;
  let since = clock.now();
  while (clock.now() - since < UNCLAIMED_MS) {
    await clock.sleep(LOOK_MS, signal);
    if (signal.aborted) return;
    // This only decides whether to warn. The caller reads the same store, and reports its faults.
    if (!(await isUnclaimed(store, source, id, parent).catch(() => false))) since = clock.now();
  }
  warn(
    `${source}: nothing has picked up run ${id} in ${UNCLAIMED_MS / 1000} s. The fetchers may all be busy, or lack ` +
      'this source until `weir deploy`, or be unable to start, as when a secret cannot be read. In CloudWatch, see ' +
      'the log group with FetcherLogs in its name. The run stays open, and starts when they can.',
  );
}
