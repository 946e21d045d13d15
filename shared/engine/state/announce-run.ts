// A run is announced before the write that closes it, so a crash repeats an event and loses none.

import type { Config } from '../../config/config.js';
import { sendOrKeep } from '../../output/outbox.js';
import { SENT } from '../../store/ports/events.js';
import type { Store } from '../../store/ports/store.js';
import { noteRunEnd } from './notifications.js';
import type { RunSummary } from './summary.js';

/** An event that EventBridge refused for its size would stay in the outbox for ever. */
const REASONS = { count: 20, length: 1_000 };

/** To the bus, and to the source's `notify` if the store comes with a config, as a keeper's does. */
export async function announceRun(
  store: Store & { config?: Pick<Config, 'sources'> },
  summary: RunSummary,
): Promise<void> {
  const notify = store.config?.sources[summary.source]?.notify;
  if (notify) await noteRunEnd(store, summary, notify);
  const reasons = summary.reasons.slice(0, REASONS.count).map((reason) => reason.slice(0, REASONS.length));
  const stoppedBy = summary.stoppedBy && { ...summary.stoppedBy, message: reasons[0] ?? '' };
  const detail = { ...summary, reasons, ...(stoppedBy && { stoppedBy }) };
  await sendOrKeep(store, summary.source, [{ type: SENT.runFinished, detail }]);
}
