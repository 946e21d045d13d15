import { setMaxListeners } from 'node:events';
import type { Config } from '../../config/config.js';
import { LOCAL_TUNING } from '../context/tuning.js';
import { createEngine, type Engine, type EngineParts } from './engine.js';
import { work } from './work.js';

export interface WorkerOptions extends Pick<EngineParts, 'configCheckedAt' | 'efforts'> {
  /** Its sources are the ones that are worked. */
  config: Config;
  signal?: AbortSignal;
  unattended?: boolean;
  onTask?: (source: string) => void;
}

/** Works in this process for as long as `beside` takes. If either fails, the other is stopped first. */
export async function workWhile<T>(
  parts: Pick<EngineParts, 'store' | 'worker' | 'log' | 'seal'>,
  { config, signal, unattended = false, onTask, configCheckedAt, efforts }: WorkerOptions,
  beside: (signal: AbortSignal, engine: Engine) => Promise<T>,
): Promise<T> {
  const engine = createEngine({ ...parts, config, configCheckedAt, efforts, tuning: { ...LOCAL_TUNING, unattended } });
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const end = (): void => over.abort();
  if (signal?.aborted) end();
  signal?.addEventListener('abort', end);
  const working = work(engine, { sources: Object.keys(config.sources), signal: over.signal, onTask }).finally(end);
  const result = beside(over.signal, engine).finally(end);
  await Promise.allSettled([working, result]);
  signal?.removeEventListener('abort', end);
  await engine.close();
  await working.catch((error: unknown) => {
    if (!(error instanceof Error)) throw error;
    const { text } = config.redactor;
    throw Object.assign(error, { message: text(error.message), stack: text(error.stack ?? '') });
  });
  return result;
}
