// Decides which worker carries out a `--rekey`, and keeps workers with another `key` or `ignore` out of it.
//
//   mark the head ─► seal what was staged before ─► stage the moves (`rekey.ts`) ─► store the identity, and unmark
//
// The mark names the identity that rows are moving to. It also outdates all that was fetched or replayed until then, so
// the sealer drops a batch that a frozen worker stages later under the old keys.
import { hasErasedKeys } from '../../output/archive/erasure.js';
import { readRow } from '../../store/change-row.js';
import { rowKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey } from '../../store/ports/table.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { advanceRun, changeHead, type Head, isStillAt, type Run, readHead } from '../state/head.js';
import { isHeld, keeperKey, type Leased } from '../state/lease.js';
import type { Engine } from '../worker/engine.js';
import { identityChanged, identityOf } from './plan-run.js';

/** A worker that is older than the request may have the old config, so it leaves the run to a newer one for this long. */
const NEWER_WORKER_MS = 15_000;

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export function replayCountKey(source: string): RowKey {
  return rowKey(source, 'state', 'replays');
}

/** Whether this worker's `key` or `ignore` is not the one that records are being written under. */
export function hasOtherKeys(head: Head, runtime: SourceRuntime): boolean {
  return head.rekeying ? !isSame(head.rekeying.to, identityOf(runtime)) : identityChanged(head, runtime);
}

/** The marked head. Its walk has a new number, which later walks outrank and which no earlier worker has. */
export function markedForRekey(head: Head, runtime: SourceRuntime, lastReplay: number, decidedAt: number): Head {
  const number = head.walks + 1;
  return {
    ...head,
    walks: number,
    walk: head.walk && { ...head.walk, number, first: number, unfinished: undefined, settled: true },
    rekeying: { to: identityOf(runtime), decidedAt },
    rekeyed: { walk: number, replay: lastReplay },
  };
}

/** What to set in the head once the moves are staged. `erase` needs the former `key` to find a record's earlier rows. */
export function afterRekey(head: Head, runtime: SourceRuntime): Partial<Head> {
  const { identity, formerKeys = [] } = head;
  const former = identity?.key ?? null;
  const isNew =
    identity && !isSame(identity.key, runtime.options.key) && !formerKeys.some((key) => isSame(key, former));
  return {
    identity: identityOf(runtime),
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
  // A changed `ignore` leaves every key as it is, and so leaves the erased ones barred.
  if (allowErased || head.identity === undefined || isSame(head.identity.key, options.key)) return undefined;
  if (!(await hasErasedKeys(store, name))) return undefined;
  return (
    `${name} has erased keys, and under another \`key\` their records could return. ` +
    `Run \`${again} --allow-erased\`, and then erase those records by their new keys.`
  );
}

async function prepareRun(engine: Engine, head: Head, run: Run, runtime: SourceRuntime): Promise<'again' | undefined> {
  const { name, options } = runtime;
  const isOther = hasOtherKeys(head, runtime);
  if ((!isOther && !head.rekeying) || (await rekeyRefusal(engine, head, runtime, run.request, 'run'))) return undefined;
  // After the mark, this commit outruns any sealer that has read a batch under the old keys. Moves that were staged for
  // another identity are not sealed until a new mark has outdated them.
  const sealing = { source: name, run: run.id, options: options.shards, flush: true };
  if (!(isOther && head.rekeying)) while (await engine.seal(sealing));
  if (!isOther) return undefined;
  const replays = (await readRow<number>(engine, replayCountKey(name)))?.value ?? 0;
  const decidedAt = Math.max(run.startedAt, engine.startedAt + 1);
  await changeHead(engine, name, (now) =>
    isStillAt(now, run)
      ? { ...markedForRekey(now, runtime, replays, decidedAt), open: { ...now.open, step: run.step + 1 } }
      : undefined,
  );
  return 'again';
}

/** For a keeper, before it takes a step: `wait` if the step is another worker's, `again` if the head has changed. */
export async function settleRekey(
  engine: Engine,
  head: Head,
  run: Run,
  runtime: SourceRuntime,
): Promise<'wait' | 'again' | undefined> {
  const { name } = runtime;
  const isRequested = run.phase === 'requested' && !run.stop;
  if (isRequested && head.rekeying) {
    // The mark may be that of a replay, which holds the lease until it has finished.
    if (isHeld((await readRow<Leased>(engine, keeperKey(name)))?.value, engine)) return 'wait';
    if (!isSame((await readHead(engine, name)).rekeying, head.rekeying)) return 'again';
  }
  if (!run.request.rekey) return undefined;
  const isOlder = engine.startedAt < (head.rekeying?.decidedAt ?? run.startedAt);

  if (run.phase === 'seeding' && hasOtherKeys(head, runtime)) {
    if (isOlder) return 'wait';
    // The config has changed again since the run began.
    await advanceRun(engine, name, run, { phase: 'requested' });
    return 'again';
  }
  if (!isRequested) return undefined;
  const isForOthers = head.rekeying
    ? hasOtherKeys(head, runtime)
    : Math.abs(engine.clock.now() - run.startedAt) < NEWER_WORKER_MS;
  return isOlder && isForOthers ? 'wait' : prepareRun(engine, head, run, runtime);
}
