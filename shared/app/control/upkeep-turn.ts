import { WeirError } from '../../base/errors.js';
import { LOCAL_TUNING } from '../../engine/context/tuning.js';
import { readHead } from '../../engine/state/head.js';
import { unfinishedReset } from '../../output/fence.js';
import { keeperKey } from '../../store/layout.js';
import { ifNobodyElse } from '../../store/lease.js';
import type { Store, Worker } from '../../store/ports/store.js';

const POLL_MS = 100;
const NEVER = new AbortController().signal;

/**
 * Runs a command's commits under the keeper's lease. They are safe without it, but a long one could lose to a busy
 * sealer for ever, and `reset` waits for the lease.
 */
export async function upkeepTurn<T>(
  store: Store & { worker?: Worker },
  source: string,
  work: () => Promise<T>,
): Promise<T> {
  const worker = store.worker ?? { id: `command-${store.random.token()}`, isDead: () => false };
  const holder = { ...store, worker, tuning: LOCAL_TUNING };
  for (;;) {
    const results: T[] = [];
    await ifNobodyElse(holder, keeperKey(source), NEVER, async () => {
      const head = await readHead(store, source);
      if (head.resetting) throw new WeirError(unfinishedReset(source, head));
      results.push(await work());
    });
    for (const result of results) return result;
    await store.clock.sleep(POLL_MS);
  }
}
