// Loads a destination whenever one of its sources has a new commit. It holds no connection or file in between.
import type { DestinationConfig } from '../../config/destinations.js';
import { lastCommit } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';
import { type LoadOptions, type LoadResult, loadDestination } from './load.js';

const POLL_MS = 500;
const RETRY_MS = { first: 2_000, most: 60_000 };

interface Followed {
  /** The revision of the source's last commit, as it was just before the source was last loaded. */
  loadedAt?: string;
  retry?: { at: number; afterMs: number } | undefined;
}

/** Runs until the signal aborts. A source that was refused or failed is tried again, less and less often. */
export async function followCommits(
  store: Store,
  destination: DestinationConfig,
  options: LoadOptions & { signal: AbortSignal },
  onResult: (result: LoadResult) => void,
): Promise<void> {
  const { signal, sources = destination.sources } = options;
  const { clock } = store;
  const followed = new Map(
    destination.sources.filter((name) => sources.includes(name)).map((name) => [name, {} as Followed]),
  );
  for (await clock.sleep(POLL_MS, signal); !signal.aborted; await clock.sleep(POLL_MS, signal)) {
    const due = new Map<string, string>();
    for (const [source, { loadedAt, retry }] of followed) {
      const rev = (await lastCommit(store, source))?.rev ?? '';
      // A wait that is longer than it was set to be means that the clock was put back.
      const isWaiting = retry !== undefined && retry.at > clock.now() && retry.at - clock.now() <= retry.afterMs;
      if (rev !== loadedAt && !isWaiting) due.set(source, rev);
    }
    if (due.size === 0) continue;
    for (const result of await loadDestination(store, destination, { ...options, sources: [...due.keys()] })) {
      const afterMs = Math.min(2 * (followed.get(result.source)?.retry?.afterMs ?? RETRY_MS.first / 2), RETRY_MS.most);
      const retry = { at: clock.now() + afterMs, afterMs };
      followed.set(result.source, result.status === 'loaded' ? { loadedAt: due.get(result.source) ?? '' } : { retry });
      onResult(result);
    }
  }
}
