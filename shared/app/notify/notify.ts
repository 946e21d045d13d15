// When health is judged and the outbox is sent: beside `weir run` and `weir serve`, and after a stack's messages.
// None of it is part of a run, so a webhook that is slow or down holds up no commit, and no fault here fails a run.
import pMap from 'p-map';
import { plainReader } from '../../base/doubts/doubt.js';
import { messageOf } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import { countUnsent, type NotifyState } from '../../engine/state/notifications.js';
import { notifyKey } from '../../store/layout.js';
import { isAhead } from '../../store/ports/clock.js';
import { judgeHealth } from './judge.js';
import { flushNotifications, type Notifier, type Notifying, notifyingSources } from './outbox.js';

const POLL_MS = 250;
const SOURCES_AT_ONCE = 8;
/** How often a source is judged though no run has ended. Many sources are judged less often. */
const JUDGE_MS = { serve: 5_000, run: 60_000, perSource: 100 };
/** The wait after a webhook has refused, which doubles each time. */
const BACKOFF_MS = { first: 5_000, most: 300_000 };
/** How long `weir run` waits for another process that is sending the same notifications. */
const OTHER_SENDER_MS = 15_000;

/** The webhooks that refused lately. Sources that share one share its wait, so a dead webhook costs one time-out. */
type Backoffs = Map<string, { at: number; waitMs: number }>;

interface Round {
  signal: AbortSignal;
  backoffs: Backoffs;
  /** How long to wait for another worker that is sending. */
  patienceMs?: number;
}

const webhookOf = ({ notify }: Notifying): string => JSON.stringify([notify.url, notify.headers]);

async function forEachSource(
  { log, config }: Notifier,
  sources: readonly Notifying[],
  act: (source: Notifying) => Promise<unknown>,
): Promise<void> {
  const tryOne = (source: Notifying): Promise<unknown> =>
    act(source).catch((error: unknown) =>
      log('warn', 'notifications are put off', { source: source.name, error: config.redactor.text(messageOf(error)) }),
    );
  await pMap(sources, tryOne, { concurrency: SOURCES_AT_ONCE });
}

/** Judges each source and sends its outbox. */
async function notifyOf(
  notifier: Notifier,
  sources: readonly Notifying[],
  { signal, backoffs, patienceMs = 0 }: Round,
): Promise<void> {
  const { store } = notifier;
  const { clock } = store;
  await forEachSource(notifier, sources, async (source) => {
    if (signal.aborted || countUnsent(await judgeHealth(store, source, notifier)) === 0) return;
    const last = backoffs.get(webhookOf(source));
    if (last && clock.now() < last.at + last.waitMs && !isAhead(last.at, clock.now())) return;
    let outcome = await flushNotifications(notifier, source, signal);
    for (let waited = 0; outcome === 'busy' && waited < patienceMs && !signal.aborted; waited += POLL_MS) {
      await clock.sleep(POLL_MS, signal);
      outcome = await flushNotifications(notifier, source, signal);
    }
    if (outcome === 'sent') backoffs.delete(webhookOf(source));
    const waitMs = last ? Math.min(BACKOFF_MS.most, last.waitMs * 2) : BACKOFF_MS.first;
    if (outcome === 'refused') backoffs.set(webhookOf(source), { at: clock.now(), waitMs });
  });
}

/** The sources that have ended a run since they were judged. One read covers them all. */
async function withEndedRun(notifier: Notifier, sources: readonly Notifying[]): Promise<Notifying[]> {
  try {
    const rows = await notifier.store.table.read<NotifyState>(sources.map(({ name }) => notifyKey(name)));
    return sources.filter((_, at) => (rows[at]?.value.lastRun ?? 0) > (rows[at]?.value.judgedRun ?? 0));
  } catch (error) {
    notifier.log('warn', 'notifications are put off', { error: messageOf(error) });
    return [];
  }
}

/** Goes on until `until` aborts. What is being sent then is finished, unless the round's own signal aborts too. */
async function watch(notifier: Notifier, command: 'serve' | 'run', until: AbortSignal, round: Round): Promise<void> {
  const { clock } = notifier.store;
  const sources = notifyingSources(notifier);
  const everyMs = Math.max(JUDGE_MS[command], JUDGE_MS.perSource * sources.length);
  // `weir run` loads the rest after a run has ended, and until then a destination may seem to be behind.
  const prompt = sources.filter(({ destinations }) => command === 'serve' || destinations.length === 0);
  let judgedAt = clock.now();
  while (!until.aborted) {
    const isDue = Math.abs(clock.now() - judgedAt) >= everyMs;
    await notifyOf(notifier, isDue ? sources : await withEndedRun(notifier, prompt), round);
    if (isDue) judgedAt = clock.now();
    await clock.sleep(POLL_MS, until);
  }
}

export function localNotifier(
  store: Notifier['store'],
  config: Config,
  { log, weir = plainReader('').weir }: Pick<Notifier, 'log'> & { weir?: Notifier['weir'] | undefined },
): Notifier {
  return { store, config, log, weir, isAws: false };
}

/** For `weir serve`: notifies while `work` goes on. */
export async function notifyWhileServing<T>(
  notifier: Notifier,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const served = new AbortController();
  const watching = watch(notifier, 'serve', served.signal, { signal, backoffs: new Map() });
  return work().finally(() => {
    served.abort();
    return watching;
  });
}

/** For `weir run`: notifies while `work` goes on, and once more after it, unless the signal has aborted. */
export async function notifyBeside<T>(
  notifier: Notifier,
  signal: AbortSignal = new AbortController().signal,
  work: () => Promise<T>,
): Promise<T> {
  const sources = notifyingSources(notifier);
  // A process that was killed may have left a run unjudged, whose problems this run could hide.
  const unjudged = await withEndedRun(notifier, sources);
  await forEachSource(notifier, unjudged, (source) => judgeHealth(notifier.store, source, notifier));
  const backoffs: Backoffs = new Map();
  const worked = new AbortController();
  const watching = watch(notifier, 'run', worked.signal, { signal, backoffs });
  try {
    return await work();
  } finally {
    worked.abort();
    // Each webhook gets one more try, however lately it refused.
    backoffs.clear();
    await watching;
    await notifyOf(notifier, sources, { signal, backoffs, patienceMs: OTHER_SENDER_MS });
  }
}

/**
 * For a stack, after a keeper's message. One for a single source costs a read unless a run has ended. The five-minute
 * message names none, and has every source judged and every outbox tried again.
 */
export async function notifyAfterKeeper(
  notifier: Notifier,
  only: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const all = notifyingSources(notifier);
  const named = all.filter(({ name }) => name === only);
  const sources = only === undefined ? all : await withEndedRun(notifier, named);
  await notifyOf(notifier, sources, { signal, backoffs: new Map() });
}
