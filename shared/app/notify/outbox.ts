// Sends a source's queued notifications. Each leaves the outbox only after the webhook has accepted it.

import { digest } from '../../base/digest.js';
import type { Log } from '../../base/log.js';
import type { Config } from '../../config/config.js';
import { destinationsOf } from '../../config/destinations.js';
import { stackName } from '../../config/stack-name.js';
import { type NotifyingSource, postToWebhook } from '../../deliver/notify/webhook.js';
import { readHead } from '../../engine/state/head.js';
import type { NotifyState } from '../../engine/state/notifications.js';
import { readSummary, type StoredSummary } from '../../engine/state/old-summaries.js';
import type { RunSummary } from '../../engine/state/summary.js';
import { changeRow, readRow } from '../../store/change-row.js';
import { notifyKey, notifyLeaseKey, runByNumberKey } from '../../store/layout.js';
import { ifNobodyElse, LEASE_MS } from '../../store/lease.js';
import type { Audience } from '../status/checks.js';
import type { Watched, WatchedStore } from '../status/facts.js';
import type { Finding } from '../status/report.js';
import { readStatus } from '../status/status.js';
import { lastEndedRun } from './judge.js';
import { bodyOf, type Notification } from './message.js';

export type Notifying = Watched & NotifyingSource & { destinations: readonly string[] };
type State = NotifyState<Finding>;

export interface Notifier extends Audience {
  store: WatchedStore;
  config: Config;
  log: Log;
}

interface Unsent extends Notification {
  id: string;
  /** Takes this notification out of the outbox. */
  without(state: State): State;
}

const LEASE = { leaseMs: LEASE_MS, watchMs: 5_000 };

export function notifyingSources({ config, isAws }: Pick<Notifier, 'config' | 'isAws'>): Notifying[] {
  return Object.values(config.sources).flatMap(({ notify, ...source }) =>
    notify ? [{ ...source, notify, destinations: destinationsOf(config.destinations, source.name, isAws) }] : [],
  );
}

async function summaryOf(store: WatchedStore, source: string, run: number): Promise<RunSummary | null> {
  const row = await readRow<StoredSummary>(store, runByNumberKey(source, run));
  return row ? readSummary(row.value) : null;
}

/** Changes of health go first, so that a backlog of runs does not hold up word of a problem. */
async function nextUnsent(notifier: Notifier, source: Notifying): Promise<Unsent | undefined> {
  const { store } = notifier;
  const { name } = source;
  const state = (await readRow<State>(store, notifyKey(name)))?.value;
  const [change] = state?.changes ?? [];
  if (change) {
    const { id, event, findings, run } = change;
    const without = (now: State): State => ({ ...now, changes: now.changes.filter((other) => other.id !== id) });
    return { id, without, source: name, event, findings, summary: await summaryOf(store, name, run) };
  }
  const run = state?.firstUnsentRun;
  if (run === undefined || run > lastEndedRun(await readHead(store, name))) return undefined;
  const without = (now: State): State =>
    now.firstUnsentRun === run ? { ...now, firstUnsentRun: run < now.lastRun ? run + 1 : undefined } : now;
  const [summary, { findings }] = await Promise.all([
    summaryOf(store, name, run),
    readStatus(store, source, notifier, source.destinations),
  ]);
  const id = digest(`${name} ${summary?.id} ${summary?.start}`);
  return { id, without, source: name, event: 'run', findings, summary };
}

/** Gives `busy` if another worker is sending, and `refused` if the webhook did not take a notification. */
export async function flushNotifications(
  notifier: Notifier,
  source: Notifying,
  signal: AbortSignal,
): Promise<'sent' | 'busy' | 'refused'> {
  const { store, config, log } = notifier;
  const { redactor } = config;
  const sender = notifier.isAws ? stackName(config) : config.name;
  const change = (next: (state: State) => State): Promise<unknown> =>
    changeRow<State>(store, notifyKey(source.name), (state) => state && next(state));
  let error: string | undefined;

  async function send(stop: AbortSignal): Promise<void> {
    while (!stop.aborted && error === undefined) {
      const unsent = await nextUnsent(notifier, source);
      if (!unsent) return;
      const { id, without, ...notification } = unsent;
      // The config may have dropped the event since it was queued.
      const isWanted = source.notify.on.includes(unsent.event) && (unsent.event !== 'run' || unsent.summary !== null);
      const post = { id, body: bodyOf(notification, sender) };
      if (isWanted) error = await postToWebhook(source, post, { clock: store.clock, redactor, signal: stop });
      await change((state) => ({ ...(error === undefined ? without(state) : state), error }));
    }
  }

  if (!(await ifNobodyElse({ ...store, log, tuning: LEASE }, notifyLeaseKey(source.name), signal, send))) return 'busy';
  if (error === undefined) return 'sent';
  log('warn', 'a notification was not delivered, and will be sent again', { source: source.name, error });
  return 'refused';
}
