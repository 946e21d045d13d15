// Moves sealing to a second core once it is a large part of a command's work, as with an API's many small rows.
// The thread only saves time: any worker may seal, and may take up a commit that another has left half done.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { dueInputs, type Sealer, type SealJob, sealOnce } from '../../output/sealer.js';
import type { Store } from '../../store/ports/store.js';

/** A second heap takes some 40 MB, which a crawl's few commits would not repay. */
const WORTH_A_THREAD = { spentMs: 400, shareOfTime: 0.2 };
/** Room for many of a commit's objects to die young. Twice as much takes 20 MB more, and is no quicker. */
const YOUNG_HEAP_MB = 24;
/** Larger rows spend their time in gzip, which has threads of its own, and would fill a second heap with garbage. */
const SMALL_ROW_BYTES = 4_096;

async function hasSmallRows(store: Store, job: SealJob): Promise<boolean> {
  const objects = (await dueInputs(store, job))?.objects;
  return !!objects && objects.reduce((over, { bytes, entries }) => over + bytes - entries * SMALL_ROW_BYTES, 0) <= 0;
}

export interface ClosableSealer {
  seal: Sealer;
  close(): Promise<void>;
}

function startThread(dir: string): ClosableSealer {
  const thread = new Worker(new URL('./sealer-thread.js', import.meta.url), {
    workerData: dir,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  const ended = new AbortController();
  thread.on('error', (error) => ended.abort(error));
  const exited = new Promise((resolve) => thread.once('exit', resolve)).then(() => ended.abort());
  const inTurn = pLimit(1);
  return {
    seal: (job) =>
      inTurn(async () => {
        ended.signal.throwIfAborted();
        thread.postMessage(job);
        return (await once(thread, 'message', { signal: ended.signal }))[0];
      }),
    async close() {
      await inTurn(() => thread.postMessage(null));
      await exited;
    },
  };
}

/** `store` is the embedded store in `dir`. */
export function threadedSealer(store: Store, dir: string, log: Log, worth = WORTH_A_THREAD): ClosableSealer {
  const began = performance.now();
  let spentMs = 0;
  let thread: ClosableSealer | undefined;
  let broken = false;
  const isWorthIt = (): boolean => spentMs >= Math.max(worth.spentMs, (performance.now() - began) * worth.shareOfTime);

  return {
    async seal(job) {
      // A streamed file is to be read in little memory, which leaves no room for a second heap.
      if (!broken && !job.streams && (thread !== undefined || isWorthIt()) && (await hasSmallRows(store, job))) {
        try {
          if (thread === undefined) log('debug', 'sealing moves to a second thread', { source: job.source });
          thread ??= startThread(dir);
          return await thread.seal(job);
        } catch (error) {
          // If the store is at fault, sealing on the main thread below fails too, and throws the error that explains it.
          log('debug', 'sealing goes back to the main thread', { source: job.source, error: messageOf(error) });
          broken = true;
        }
      }
      const from = performance.now();
      const more = await sealOnce(store, job);
      spentMs += performance.now() - from;
      return more;
    },
    close: async () => thread?.close(),
  };
}
