// Turns staged entries into shards, exactly once. Fetching repeats itself, and this is where repeats end.
//
//   finish N-1 ─► read inputs and their keys ─► write pending/ ─► create index row N ─► finish N
//                                                                 └─ the commit point
//
// Before the commit point nothing is visible, and a crash leaves only litter. After it, the manifest says all that
// must still happen. Of two racing sealers one creates row N; the other's work, planned on the same keys, is dropped.

import pMap from 'p-map';
import { allFinished } from '../base/all-finished.js';
import { WeirError } from '../base/errors.js';
import type { ShardOptions } from '../base/options/source-options.js';
import { swapRow } from '../store/change-row.js';
import { commitKey, pendingFolder, rivalsPath } from '../store/layout.js';
import { isAhead, MAX_SKEW_MS } from '../store/ports/clock.js';
import type { Store } from '../store/ports/store.js';
import { fenced, ifReset, readMarks, refuseIfReset } from './fence.js';
import { discardPending, finishCommit, type Manifest } from './finish-commit.js';
import { type CommitPlan, MAX_LEFT_BYTES, planCommit } from './plan-commit.js';
import { type Inputs, readInputs } from './read-inputs.js';
import { settledReceipts } from './receipts.js';
import { checksumOf, packShard, shardLines } from './shard-file.js';
import { type Commit, lastCommit, NO_TOTALS, type Shard, type Totals } from './shard-index.js';
import type { Sharing } from './share-keys.js';
import { type Entry, encodeEntries, listStaged, type StagedObject, stagedPath } from './staging.js';
import { refuseStaleIndex } from './stale-index.js';

/** A commit reads new objects until it has this many entries, or a shard's worth if that is more. */
const ENOUGH_ENTRIES = 10_000;
/** The most that a commit reads, remainders included, unless its first new object alone takes it further. */
const MAX_INPUT_BYTES = 24 * 2 ** 20;
/** The same for a source that streams, which keeps the sealer busy beside its own reading for as long as a file lasts. */
const MAX_STREAMED_INPUT_BYTES = 12 * 2 ** 20;

/** How long an urgent object waits for others to share its shard. */
export const URGENT_AGE_MS = 1_500;

export interface SealJob {
  source: string;
  /** The run that names the shards. */
  run: string;
  options: ShardOptions;
  /** Seal everything, whether or not it fills a shard. */
  flush: boolean;
  /** The source streams large files. Its commits are smaller, and may write shards that are not full. */
  streams?: boolean | undefined;
  /** Other workers may be asked to write a large commit's keys. */
  sharing?: Sharing | undefined;
}

/** A function that runs `sealOnce`, on this thread or on another. */
export type Sealer = (job: SealJob) => Promise<boolean>;

/** What the next commit should read, if one is due. */
export async function dueInputs(
  store: Store,
  { source, options, flush, streams }: SealJob,
  urgentAgeMs = URGENT_AGE_MS,
): Promise<Inputs | undefined> {
  const objects: StagedObject[] = [];
  // An urgent object's rows must not be left in a remainder.
  const hasUrgent = (): boolean => objects.some(({ urgent }) => urgent);
  let [left, fresh, leftBytes, bytes] = [0, 0, 0, 0];
  for await (const object of listStaged(store, source)) {
    // A large remainder is written out before more is read, so that it cannot grow from commit to commit.
    if (leftBytes >= MAX_LEFT_BYTES && !object.remainder) return { objects, drain: true };
    if (streams && fresh > 0 && bytes + object.bytes > MAX_STREAMED_INPUT_BYTES) return { objects, drain: true };
    const isFull = fresh >= Math.max(options.rows, ENOUGH_ENTRIES) || bytes + object.bytes > MAX_INPUT_BYTES;
    if (fresh > 0 && isFull) return { objects, drain: hasUrgent() };
    objects.push(object);
    bytes += object.bytes;
    if (object.remainder) [left, leftBytes] = [left + object.entries, leftBytes + object.bytes];
    else fresh += object.entries;
  }
  const now = store.clock.now();
  const isOldEnough = ({ since, urgent }: StagedObject): boolean =>
    since <= now - Math.min(options.maxAge, urgent ? urgentAgeMs : Infinity) || isAhead(since, now, MAX_SKEW_MS);
  if (flush ? objects.length > 0 : objects.some(isOldEnough)) return { objects, drain: true };
  return (left % options.rows) + fresh >= options.rows ? { objects, drain: hasUrgent() } : undefined;
}

interface Pending {
  shards: Shard[];
  manifest: Manifest;
  manifestPath: string;
}

async function writePending(
  store: Store,
  source: string,
  number: number,
  plan: CommitPlan,
  inputs: StagedObject[],
): Promise<Pending> {
  const token = store.random.token();
  const pending = pendingFolder(source, number, token);
  const others: { path: string; entries: Entry[] }[] = [];
  if (plan.remainder.length > 0) {
    const since = Math.min(...inputs.map((object) => object.since));
    const path = stagedPath(source, { remainder: true, since, entries: plan.remainder.length }, token);
    others.push({ path, entries: plan.remainder });
  }
  if (plan.rivals.length > 0) others.push({ path: rivalsPath(source, number), entries: plan.rivals });
  const manifest: Manifest = {
    moves: [...plan.shards, ...others].map(({ path }, at) => [pending + at, path]),
    keys: plan.keys,
    inputs: inputs.map(({ path }) => path),
  };
  const manifestPath = `${pending}manifest.json`;

  async function writeShard({ path, changes, firstSeq }: CommitPlan['shards'][number], at: number): Promise<Shard> {
    const content = await packShard(path, shardLines(changes, firstSeq));
    await store.blobs.put(pending + at, content);
    const rows = changes.length;
    return { path, rows, bytes: content.length, checksum: checksumOf(content), firstSeq, lastSeq: firstSeq + rows - 1 };
  }

  async function writeRest(): Promise<void> {
    for (const [at, { entries }] of others.entries())
      await store.blobs.put(pending + (plan.shards.length + at), encodeEntries(entries));
    await store.blobs.put(manifestPath, Buffer.from(JSON.stringify(manifest)));
  }

  // Shards are gzipped on other threads, so this one writes the rest meanwhile. Nothing is read before the commit point.
  const packing = pMap(plan.shards, writeShard, { concurrency: 4 });
  const [, shards] = await allFinished([writeRest(), packing]);
  return { shards, manifest, manifestPath };
}

/** Does all that comes before the commit point. The entries are garbage once it returns, before the keys are written. */
async function prepare(
  store: Store,
  { source, run, options }: SealJob,
  due: Inputs,
  number: number,
  before: Totals,
): Promise<{ commit: Commit & { manifest: string }; manifest: Manifest } | undefined> {
  const inputs = await readInputs(store, source, due);
  if (inputs === undefined) return undefined;
  const plan = planCommit({ source, run, options, before, staged: inputs.staged, drain: inputs.drain });
  const { shards, manifest, manifestPath } = await writePending(store, source, number, plan, inputs.objects);
  const receipts = settledReceipts(inputs.receipts, plan.remainder);
  const at = store.clock.now();
  return { commit: { number, run, at, shards, totals: plan.totals, receipts, manifest: manifestPath }, manifest };
}

async function tryCommit(store: Store, job: SealJob): Promise<boolean> {
  const { source } = job;
  const last = await lastCommit(store, source);
  if (last) await finishCommit(store, source, last, undefined, job.sharing);
  const number = (last?.value.number ?? 0) + 1;

  const due = await dueInputs(store, job);
  // Another sealer may have committed since, and emptied `staging/` without having sealed yet.
  if (due === undefined) return ((await lastCommit(store, source))?.value.number ?? 0) >= number;
  await refuseStaleIndex(store, source, number);
  const prepared = await prepare(store, job, due, number, last?.value.totals ?? NO_TOTALS);
  if (prepared === undefined) return true;
  const { commit, manifest } = prepared;
  const row = await swapRow(store, commitKey(source, number), undefined, commit);
  if (row) await finishCommit(store, source, row, manifest, job.sharing);
  else await discardPending(store, commitKey(source, number), commit.manifest, manifest);
  return true;
}

/** Tries one commit. False means that none was due and that the last one is finished, or that the source was reset. */
export async function sealOnce(store: Store, job: SealJob): Promise<boolean> {
  const fence = await fenced(store, job.source, readMarks);
  return tryCommit(fence.store, job)
    .catch(async (error: unknown) => {
      // A store that is half reset looks like a damaged one.
      if (error instanceof WeirError) refuseIfReset(job.source, fence.head, await readMarks(store, job.source));
      throw error;
    })
    .catch(ifReset(false));
}
