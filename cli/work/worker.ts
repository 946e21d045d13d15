import { setFlagsFromString } from 'node:v8';
import type { Engine } from '../../shared/engine/worker/engine.js';
import { type WorkerOptions, workWhile } from '../../shared/engine/worker/work-while.js';
import type { CommandContext } from '../context.js';
import { createLog } from '../print/log.js';
import { commandSealer } from '../sealing/sealer.js';

/** On a machine with memory to spare, V8 would let the heap grow to four times what is live before it collects. */
const HEAP_GROWTH_PERCENT = 50;

/** Works on the command's store, and logs to its standard error, for as long as `beside` takes. */
export async function withLocalWorker<T>(
  context: CommandContext,
  shift: WorkerOptions,
  beside: (signal: AbortSignal, engine: Engine) => Promise<T>,
): Promise<T> {
  const store = await context.store();
  if (!store.worker) throw new Error('Only the embedded store is worked by a command.');
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  const log = createLog(context);
  const { seal, close } = commandSealer(store, context.dir, log);
  return workWhile({ store, worker: store.worker, log, seal }, shift, beside).finally(close);
}
