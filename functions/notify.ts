import { parseMessage } from '../shared/engine/state/messages.js';
import type { Engine } from '../shared/engine/worker/engine.js';
import { ON_CALL } from './metrics.js';

/** Call this after the message has been handled, so that the keeper's next tick is already on its way. */
export async function notifyIfKeeper(engine: Engine, body: string, signal: AbortSignal): Promise<void> {
  const { config, log } = engine;
  const message = parseMessage(body);
  if (message?.type !== 'keep') return;
  const sources = message.source === undefined ? Object.values(config.sources) : [config.sources[message.source]];
  if (!sources.some((source) => source?.notify)) return;
  const { notifyAfterKeeper } = await import('../shared/app/notify/notify.js');
  await notifyAfterKeeper({ ...ON_CALL, store: engine, config, log }, message.source, signal);
}
