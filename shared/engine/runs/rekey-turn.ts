// Decides which worker carries out a `--rekey`, and keeps workers with another `key` or `ignore` out of it.
//
//   mark the head ─► seal what was staged before ─► stage the moves (`rekey.ts`) ─► store the key config, and unmark
//
// The mark (`head.rekeying`) names the `key` and `ignore` that rows are moving to. It also outdates everything fetched
// or replayed before it, so the sealer drops a batch that a frozen worker stages later under the old keys.

import { hasErasedKeys } from '../../output/erased-keys.js';
import { readRow } from '../../store/change-row.js';
import { keeperKey, replayCountKey } from '../../store/layout.js';
import { isHeld, type Leased } from '../../store/lease.js';
import type { Store } from '../../store/ports/store.js';
import type { SealingPorts, WorkerAge } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { advanceRun, changeHead, type Head, isStillAt, type Run, readHead } from '../state/head.js';
import { keyConfigChanged, keyConfigOf } from './plan-run.js';

/** A worker that is older than the request may have the old config, so it leaves the run to a newer one for this long. */
const NEWER_WORKER_MS = 15_000;

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Whether this worker's `key` or `ignore` is not the one that records are being written under. */
export function writesUnderOtherKeyConfig(head: Head, runtime: SourceRuntime): boolean {
  return head.rekeying ? !isSame(head.rekeying.to, keyConfigOf(runtime)) : keyConfigChanged(head, runtime);
}

/** Marks the head for a `--rekey`. The walk gets a new number, above any that an earlier worker holds. */
export function markedForRekey(head: Head, runtime: SourceRuntime, lastReplay: number, decidedAt: number): Head {
  const number = head.walks + 1;
  return {
    ...head,
    walks: number,
    walk: head.walk && { ...head.walk, number, first: number, unfinished: undefined, settled: true },
    rekeying: { to: keyConfigOf(runtime), decidedAt },
    rekeyed: { walk: number, replay: lastReplay },
  };
}

/** What to set in the head once the moves are staged. `erase` needs the former `key` to find a record's earlier rows. */
export function afterRekey(head: Head, runtime: SourceRuntime): Partial<Head> {
  const { identity: keyConfig, formerKeys = [] } = head;
  const former = keyConfig?.key ?? null;
  const isNew =
    keyConfig && !isSame(keyConfig.key, runtime.options.key) && !formerKeys.some((key) => isSame(key, former));
  return {
    identity: keyConfigOf(runtime),
    rekeying: undefined,
    formerKeys: isNew ? [...formerKeys, former] : head.formerKeys,
  };
}

/** Why the rows must not move, or why nothing else may be done until they have. `command` is `run` or `replay`. */
export async function rekeyRefusal(
  store: Store,
  head: Head,
  { name, options }: SourceRuntime,
  { rekey, allowErased }: Pick<Run['request'], 'rekey' | 'allowErased'>,
  command: string,
): Promise<string | undefined> {
  const again = `weir ${command} ${name} --rekey`;
  if (!rekey) return head.rekeying && `A change of the keys of ${name} was cut short. Finish it with \`${again}\`.`;
  // A changed `ignore` leaves every key as it is, and so the erased ones stay out.
  if (allowErased || head.identity === undefined || isSame(head.identity.key, options.key)) return undefined;
  if (!(await hasErasedKeys(store, name))) return undefined;
  return (
    `${name} has erased keys, and under another \`key\` their records could return. ` +
    `Run \`${again} --allow-erased\`, and then erase those records by their new keys.`
  );
}

async function prepareRun(
  ports: SealingPorts & WorkerAge,
  head: Head,
  run: Run,
  runtime: SourceRuntime,
): Promise<'again' | undefined> {
  const { name, options } = runtime;
  const keyConfigDiffers = writesUnderOtherKeyConfig(head, runtime);
  if ((!keyConfigDiffers && !head.rekeying) || (await rekeyRefusal(ports, head, runtime, run.request, 'run')))
    return undefined;
  // Seal what is staged. After the mark, this commit beats any sealer that has read a batch under the old keys. Moves
  // that were staged for yet another `key` are not sealed until a new mark has outdated them.
  const sealing = { source: name, run: run.id, options: options.shards, flush: true };
  if (!(keyConfigDiffers && head.rekeying)) while (await ports.seal(sealing));
  if (!keyConfigDiffers) return undefined;
  const replays = (await readRow<number>(ports, replayCountKey(name)))?.value ?? 0;
  const decidedAt = Math.max(run.startedAt, ports.startedAt + 1);
  await changeHead(ports, name, (now) =>
    isStillAt(now, run)
      ? { ...markedForRekey(now, runtime, replays, decidedAt), open: { ...now.open, step: run.step + 1 } }
      : undefined,
  );
  return 'again';
}

/**
 * Call this before each keeper step. Gives `wait` if another worker must take the step, or `again` if the head changed.
 */
export async function coordinateRekey(
  ports: SealingPorts & WorkerAge,
  head: Head,
  run: Run,
  runtime: SourceRuntime,
): Promise<'wait' | 'again' | undefined> {
  const { name } = runtime;
  const isRequested = run.phase === 'requested' && !run.stop;
  if (isRequested && head.rekeying) {
    // The mark may be that of a replay, which holds the lease until it has finished.
    if (isHeld((await readRow<Leased>(ports, keeperKey(name)))?.value, ports)) return 'wait';
    if (!isSame((await readHead(ports, name)).rekeying, head.rekeying)) return 'again';
  }
  if (!run.request.rekey) return undefined;
  const workerIsOlder = ports.startedAt < (head.rekeying?.decidedAt ?? run.startedAt);

  if (run.phase === 'seeding' && writesUnderOtherKeyConfig(head, runtime)) {
    if (workerIsOlder) return 'wait';
    // The config has changed again since the run began.
    await advanceRun(ports, name, run, { phase: 'requested' });
    return 'again';
  }
  if (!isRequested) return undefined;
  const isLeftToNewerWorker = head.rekeying
    ? writesUnderOtherKeyConfig(head, runtime)
    : Math.abs(ports.clock.now() - run.startedAt) < NEWER_WORKER_MS;
  return workerIsOlder && isLeftToNewerWorker ? 'wait' : prepareRun(ports, head, run, runtime);
}
