// Extracts again from the archive. It only stages and seals, so a kill loses nothing and a second try repeats nothing.
// The archive is read newest first, so that a key gets one row rather than its whole history again.

import { firstOf } from '../../base/collections.js';
import { messageOf, UsageError, WeirError } from '../../base/errors.js';
import { isGone } from '../../base/failures.js';
import type { Redactor } from '../../base/options/source-options.js';
import { itemsOf } from '../../base/parts.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { rulesDigest } from '../../engine/fetch/page-cache.js';
import { keyConfigChanged } from '../../engine/runs/plan-run.js';
import { stageRekeying } from '../../engine/runs/rekey.js';
import { afterRekey, markedForRekey, rekeyRefusal } from '../../engine/runs/rekey-turn.js';
import { changeHead, type Head, readHead, runId } from '../../engine/state/head.js';
import { changeTasks, visitTasks } from '../../engine/state/task-table.js';
import { type ArchiveObject, type Capture, listArchive, readObject } from '../../output/archive/objects.js';
import { fenced } from '../../output/fence.js';
import { requireSealed } from '../../output/receipts.js';
import { sealOnce } from '../../output/sealer.js';
import { lastTotals, type Totals } from '../../output/shard-index.js';
import { type RecordEntry, stage } from '../../output/staging.js';
import { responseOf } from '../../output/versions.js';
import { featuresOf } from '../../sources/registry.js';
import { changeRow } from '../../store/change-row.js';
import { replayCountKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { withScratch } from '../../store/sqlite/scratch.js';
import { DETAILS_SCHEMA, type FreshCapture, freshDetails } from './fresh-details.js';
import { createLedger, type Holes, LEDGER_SCHEMA, type Ledger, newTally, type Tally, tally } from './ledger.js';
import { nameOf, type Replay, reread } from './reread.js';
import { lookUpStates, type Reread, sift } from './sift.js';

/** A record's version has four digits for the replay's number. */
const MAX_REPLAYS = 9_999;

export interface ReplayOptions {
  runtime: SourceRuntime;
  redactor: Redactor;
  rekey?: boolean | undefined;
  allowErased?: boolean | undefined;
  onProgress?: ((files: number, of: number) => void) | undefined;
}

export interface Replayed extends Pick<Totals, 'rows' | 'inserts' | 'updates' | 'deletes' | 'shards'> {
  id: string;
  /** How many were read, and those that today's rules cannot read. */
  responses: number;
  failures: Tally;
  holes: Holes;
}

type Count = Pick<Replayed, 'responses' | 'failures'>;

async function seal({ store, runtime, id }: Replay, flush: boolean): Promise<void> {
  while (await sealOnce(store, { source: runtime.name, run: id, options: runtime.options.shards, flush }));
}

async function replayObject(
  replay: Replay,
  { batch, captures }: ArchiveObject,
  { ledger, fresh }: { ledger: Ledger; fresh: FreshCapture },
  count: Count,
): Promise<RecordEntry[]> {
  const { runtime, redactor } = replay;
  const readable: (Omit<Reread, 'entries'> & { capture: Capture })[] = [];
  for (const capture of captures.toReversed()) {
    const { facts } = capture;
    const isSuccess = facts.status < 300;
    if (!isSuccess && !isGone(facts.status)) continue;
    const name = nameOf(batch, capture);
    const newest = ledger.answered(facts.task, name);
    if (!isSuccess) continue;
    const isWithheld = capture.responses.length === 0;
    ledger.holds(name, isWithheld);
    if (isWithheld) continue;
    // A page is all that there is at its URL, but a later answer of an API or a feed may hold other records.
    const superseded = newest !== name && (featuresOf(runtime.options.type).readsPages || facts.keys === undefined);
    readable.push({ capture, facts, name, superseded });
  }

  const stateOf = await lookUpStates(
    replay,
    readable.flatMap(({ superseded, facts }) => (superseded && facts.keys) || []),
  );
  const rereads: Reread[] = [];
  for (const { capture, ...about } of readable) {
    const isLastToGive = (key: string): boolean => {
      const state = stateOf(key);
      return typeof state?.hash === 'string' && responseOf(state.version).response === about.name;
    };
    if (about.superseded && !about.facts.keys?.some(isLastToGive)) continue;
    count.responses++;
    try {
      const { entries } = await reread(replay, batch, await fresh(capture));
      rereads.push({ ...about, entries });
    } catch (error) {
      // An API's answer that could not be read then either, such as an error with status 200, is no news.
      if (about.facts.keys !== undefined || runtime.source.traits.lasting)
        tally(count.failures, redactor.text(`${about.facts.spec?.url}: ${messageOf(error)}`));
    }
  }
  return sift(replay, batch, rereads);
}

/** Moves the stored rows to their new keys, as `run --rekey` does, in a walk of its own that later ones outrank. */
async function rekeyRows(replay: Replay): Promise<void> {
  const { store, runtime, head, id } = replay;
  const { walks } = await changeHead(store, runtime.name, (now) => {
    refuseOpenRun(now, runtime.name);
    return {
      ...markedForRekey(now, runtime, replay.number - 1, store.clock.now()),
      // The next run is full, and so fetches any record that neither its row nor the archive gives a new key.
      lastFull: { walk: now.lastFull?.walk ?? 0, startedAt: 0 },
    };
  });
  // This commit makes any sealer that has read a late batch under the old keys fail its own.
  await seal(replay, true);
  const run = { id, startedAt: store.clock.now() };
  const moves = stageRekeying(store, head, { runtime, run, walk: { number: walks } });
  const receipts = await firstOf(itemsOf(moves), Infinity);
  await seal(replay, true);
  await requireSealed(store, runtime.name, receipts);
  await changeHead(store, runtime.name, (now) => ({ ...now, ...afterRekey(now, runtime) }));
}

/** If the old rules were put back, a 304 would otherwise confirm rows that this replay has replaced. */
function invalidatePageCaches({ store, runtime }: Replay): Promise<void> {
  return visitTasks(store, runtime.name, (rows) =>
    changeTasks(store, runtime, rows, (task) =>
      task.memo?.rules && task.memo.rules !== rulesDigest(runtime.pageRulesDigest ?? '', task)
        ? { ...task, memo: { ...task.memo, rules: '' } }
        : undefined,
    ),
  );
}

function refuseOpenRun({ open }: Head, name: string): void {
  if (open === undefined) return;
  throw new UsageError(
    `The run ${open.id} of ${name} is still open. Finish it with \`weir wait ${open.id}\`, or end it with \`weir cancel ${name}\`.`,
  );
}

function refuseOtherKeys(head: Head, { runtime, rekey }: ReplayOptions): void {
  if (rekey || !keyConfigChanged(head, runtime)) return;
  throw new UsageError(
    `The rows of ${runtime.name} were written with another \`key\` or \`ignore\` than the config has now. ` +
      `Change it back, or run \`weir replay ${runtime.name} --rekey\`.`,
  );
}

async function nextNumber(store: Store, source: string): Promise<number> {
  const number = (await changeRow<number>(store, replayCountKey(source), (last = 0) => last + 1)) ?? 1;
  if (number > MAX_REPLAYS)
    throw new WeirError(`${source} has been replayed ${MAX_REPLAYS} times, which is the limit.`);
  return number;
}

/** The caller must hold the keeper's lease, which keeps a new run from starting. Gives nothing if the archive is empty. */
export async function replayArchive(unfenced: Store, options: ReplayOptions): Promise<Replayed | undefined> {
  const { runtime, redactor, onProgress } = options;
  const { name } = runtime;
  const { store, head } = await fenced(unfenced, name, readHead);
  refuseOpenRun(head, name);
  const refusal = await rekeyRefusal(store, head, runtime, options, 'replay');
  if (refusal) throw new UsageError(refusal);
  refuseOtherKeys(head, options);
  const paths: string[] = [];
  const before = await lastTotals(store, name);
  for await (const { path } of listArchive(store, name)) paths.push(path);
  if (paths.length === 0) return undefined;

  const number = await nextNumber(store, name);
  const id = runId(store.clock.now(), number).replace('-', '-replay-');
  const replay: Replay = { store, runtime, redactor, head, number, id };
  await invalidatePageCaches(replay);
  await seal(replay, true);
  if (head.rekeying || keyConfigChanged(head, runtime)) await rekeyRows(replay);

  return withScratch(`${LEDGER_SCHEMA}; ${DETAILS_SCHEMA}`, async (db) => {
    const ledger = createLedger(db, replay);
    const fresh = freshDetails(db, replay, paths.reverse());
    const count: Count = { responses: 0, failures: newTally() };
    const receipts: string[] = [];
    for (const [done, path] of paths.entries()) {
      onProgress?.(done, paths.length);
      const object = await readObject(store, path);
      // A worker that was frozen through a reset may have left a file of the state before it.
      if (object && object.batch.walk.number >= (head.firstWalk ?? 0))
        receipts.push(...(await stage(store, name, await replayObject(replay, object, { ledger, fresh }, count))));
      await seal(replay, false);
    }
    await seal(replay, true);
    await requireSealed(store, name, receipts);
    const after = await lastTotals(store, name);
    const added = (of: 'rows' | 'inserts' | 'updates' | 'deletes' | 'shards'): number => after[of] - before[of];
    return {
      id,
      rows: added('rows'),
      inserts: added('inserts'),
      updates: added('updates'),
      deletes: added('deletes'),
      shards: added('shards'),
      ...count,
      holes: await ledger.holes(),
    };
  });
}
