import type { Log } from '../../base/log.js';
import type { Engine } from '../../engine/worker/engine.js';
import { type WorkerOptions, workWhile } from '../../engine/worker/work-while.js';
import type { Workspace } from '../workspace/workspace.js';
import { threadedSealer } from './threaded-sealer.js';
import { tuneV8 } from './tune-v8.js';

export interface LocalWorkerOptions extends Pick<WorkerOptions, 'signal' | 'onTask'> {
  log: Log;
  /** Spells the commands that a notification suggests, with whatever flags lead to this store. */
  weir?: ((...words: string[]) => string) | undefined;
  /** The process is Weir's own and not a user's program, so the worker may tune V8 and start a thread. */
  ownsProcess?: boolean | undefined;
}

/** Works on the embedded store, in this process, for as long as `work` takes. */
export async function withLocalWorker<T>(
  workspace: Workspace,
  options: LocalWorkerOptions & WorkerOptions,
  work: (signal: AbortSignal, engine: Engine) => Promise<T>,
): Promise<T> {
  const { log, ownsProcess, config, unattended } = options;
  const store = await workspace.store();
  const { worker } = store;
  if (!worker) throw new Error('Only the embedded store can be worked in this process.');
  const meanwhile: typeof work = async (signal, engine) => {
    // An attended run notifies in `wait.ts`, so that its last loads come first.
    if (!unattended || !Object.values(config.sources).some(({ notify }) => notify)) return work(signal, engine);
    const { localNotifier, notifyWhileServing } = await import('../notify/notify.js');
    return notifyWhileServing(localNotifier(store, config, options), signal, () => work(signal, engine));
  };
  if (!ownsProcess) return workWhile({ store, worker, log }, options, meanwhile);
  tuneV8(config);
  const { seal, close } = threadedSealer(store, workspace.dir, log);
  return workWhile({ store, worker, log, seal }, options, meanwhile).finally(close);
}
