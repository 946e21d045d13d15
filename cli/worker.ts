import type { Engine } from '../shared/engine/engine.js';
import { type Shift, workWhile } from '../shared/engine/work-while.js';
import type { CommandContext } from './context.js';
import { createLog } from './log.js';

/** Works on the command's store, and logs to its standard error, for as long as `beside` takes. */
export async function workBeside<T>(
  context: CommandContext,
  shift: Shift,
  beside: (signal: AbortSignal, engine: Engine) => Promise<T>,
): Promise<T> {
  const store = await context.store();
  if (!store.worker) throw new Error('Only the embedded store is worked by a command.');
  return workWhile({ store, worker: store.worker, log: createLog(context) }, shift, beside);
}
