// Decides, without touching any port, what a commit writes: which rows, in which shards, and what is left over.

import { sortable } from '../base/digest.js';
import type { ShardOptions } from '../base/options/source-options.js';
import { folder } from '../store/layout.js';
import type { KeyState, KeyUpdate } from '../store/ports/keys.js';
import { type Resolution, resolveKey } from './key-state.js';
import type { Change } from './shard-file.js';
import type { Totals } from './shard-index.js';
import type { Entry, RecordEntry } from './staging.js';

/** So that a commit's index row, which a rewrite doubles, stays below the table's size limit. */
export const MAX_SHARDS = 300;
/** Rows that fill no shard wait for more, up to these bounds on memory; past them they are written as they are. */
const MAX_LEFT_ROWS = 50_000;
export const MAX_LEFT_BYTES = 16 * 2 ** 20;

export interface StagedKey {
  key: string;
  entries: Entry[];
  /** What is stored. A key that is left over from before a reset is given without its state. */
  stored: { rev: string; state: KeyState | undefined } | undefined;
}

export interface CommitPlan {
  shards: { path: string; changes: Change[]; firstSeq: number }[];
  keys: KeyUpdate[];
  remainder: Entry[];
  rivals: RecordEntry[];
  totals: Totals;
}

export interface PlanInputs {
  source: string;
  run: string;
  options: ShardOptions;
  before: Totals;
  staged: StagedKey[];
  /** Write shards that are not full, too. */
  drain: boolean;
}

interface Changed {
  staged: StagedKey;
  resolution: Resolution;
  change: Change;
}

function cutShards(changed: Changed[], rows: number, drain: boolean): { cut: Changed[][]; left: Changed[] } {
  const filling = new Map<string, Changed[]>();
  const cut: Changed[][] = [];
  for (const item of changed) {
    const name = item.change.entry.folder;
    const shard = filling.get(name) ?? [];
    filling.set(name, shard);
    if (shard.push(item) < rows) continue;
    cut.push(shard);
    filling.delete(name);
  }
  const short = [...filling.values()].flat();
  const bytes = short.reduce(
    (sum, { change: { entry } }) => sum + (entry.kind === 'record' ? entry.json.length : 0),
    0,
  );
  const crowded = short.length >= Math.max(rows, MAX_LEFT_ROWS) || bytes >= MAX_LEFT_BYTES;
  const all = drain || crowded ? [...cut, ...filling.values()] : cut;
  return { cut: all.slice(0, MAX_SHARDS), left: [...all.slice(MAX_SHARDS).flat(), ...(all === cut ? short : [])] };
}

export function planCommit({ source, run, options, before, staged, drain }: PlanInputs): CommitPlan {
  const plan: CommitPlan = { shards: [], keys: [], remainder: [], rivals: [], totals: { ...before } };
  const settle = ({ key, stored }: StagedKey, state: KeyState | undefined, rivals: RecordEntry[]): void => {
    if (state !== undefined && state !== stored?.state) plan.keys.push([key, stored?.rev ?? null, state]);
    for (const rival of rivals) plan.rivals.push(rival);
  };

  const changed: Changed[] = [];
  for (const item of staged) {
    const resolution = resolveKey(item.stored?.state, item.entries);
    if (resolution.change) changed.push({ staged: item, resolution, change: resolution.change });
    else settle(item, resolution.state, resolution.rivals);
  }

  const { cut, left } = cutShards(changed, options.rows, drain);
  // A key whose row is not written keeps its state, and all its entries are resolved again by a later commit.
  plan.remainder = left.flatMap((item) => item.staged.entries);

  const { totals } = plan;
  // Readers skip files that start with `.` or `_`, and stumble over `:` and `=`.
  const stem = run.replace(/^[._]|[^\w.-]/g, '-');
  const extension = options.compression === 'gzip' ? 'jsonl.gz' : 'jsonl';
  for (const shard of cut) {
    const firstSeq = totals.rows + 1;
    const changes = shard.map(({ staged: item, resolution: { state, rivals }, change }) => {
      const seq = ++totals.rows;
      totals[`${change.op}s`]++;
      if (change.op !== 'delete' && change.entry.late) totals.missed++;
      if (state) state.seq = seq;
      settle(item, state, rivals);
      return change;
    });
    const name = `${shard[0]?.change.entry.folder}/${stem}-${sortable(++totals.shards, 8)}.${extension}`;
    plan.shards.push({ path: folder(source, 'data') + name, changes, firstSeq });
  }
  return plan;
}
