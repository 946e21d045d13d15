import { setMaxListeners } from 'node:events';
import type { Config } from '../shared/config/config.js';
import { createEngine, type Engine } from '../shared/engine/engine.js';
import { LOCAL_TUNING } from '../shared/engine/tuning.js';
import { work } from '../shared/engine/work.js';
import type { CommandContext } from './context.js';
import { createLog } from './log.js';

export interface Shift {
  /** Its sources are the ones that are worked. */
  config: Config;
  signal?: AbortSignal;
  unattended?: boolean;
  onTask?: (source: string) => void;
}

/** Works in this process for as long as `beside` takes. If either fails, the other is stopped first. */
export async function workBeside<T>(
  context: CommandContext,
  { config, signal, unattended = false, onTask }: Shift,
  beside: (signal: AbortSignal, engine: Engine) => Promise<T>,
): Promise<T> {
  const store = await context.store();
  if (!store.worker) throw new Error('Only the embedded store is worked by a command.');
  const tuning = { ...LOCAL_TUNING, unattended };
  const engine = createEngine({ store, worker: store.worker, config, log: createLog(context), tuning });
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const end = (): void => over.abort();
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end);
  const working = work(engine, { sources: Object.keys(config.sources), signal: over.signal, onTask }).finally(end);
  const result = beside(over.signal, engine).finally(end);
  await Promise.allSettled([working, result]);
  await engine.close();
  await working.catch((error: unknown) => {
    if (!(error instanceof Error)) throw error;
    const { text } = config.redactor;
    throw Object.assign(error, { message: text(error.message), stack: text(error.stack ?? '') });
  });
  return result;
}
