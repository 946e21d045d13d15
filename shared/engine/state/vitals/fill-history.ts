// Tracks each field's fill, which is the share of records in which it has a value, and notices fields that have
// emptied.
//
// Only records that were read afresh are evidence: a 304 says nothing about the rules. So a field stays emptied until
// enough fresh records have it again, or a user accepts it, and nothing is learnt from it meanwhile.

import { changeRow, type RowStore, readRow } from '../../../store/change-row.js';
import { fillKey } from '../../../store/layout.js';
import type { EmptiedField } from '../summary.js';
import { type FillTally, MAX_FIELDS, sumFill } from './fill-tally.js';

const NEARLY_ALWAYS = 0.9;
const MOSTLY_NULL = 0.5;
const RECOVERED = 0.75;
/** Smaller runs are pooled until they have this many records, or as many as the source has. */
const ENOUGH_RECORDS = 10;
/** The few pages that changed may be of one kind, such as sold out, so they must outnumber the others or be this many. */
const ENOUGH_AMONG_UNCHANGED = 100;
const ENOUGH_HISTORY = 5;
/** The most that one run moves the usual share towards its own. Falling slowly catches a redesign that comes in steps. */
const LEARNING = { up: 0.5, down: 0.1 };

export interface FieldFill {
  field: string;
  usual: number;
  latest: number;
  /** How many records `usual` rests on. `most` is the most in one run, since an extraction rule may cover few pages. */
  seen: number;
  most: number;
  /** The id of the run in which it emptied. */
  emptiedIn?: string | undefined;
}

export interface FillHistory {
  /** The last run that is counted in it. */
  run: number;
  rules: string;
  fields: FieldFill[];
  pool?: FillTally | undefined;
}

export interface FillEvidence {
  run: { number: number; id: string };
  tally: FillTally | undefined;
  /** Digest of the config that decides which fields a record has. */
  rules: string;
  /** True where each rule gives all of its fields, so that a record without one is merely of another rule. */
  declared: boolean;
  liveKeys: number;
  /** Pages that were not read again. */
  unchanged: number;
}

function nextFieldFill(old: FieldFill, share: number, records: number, runId: string): FieldFill {
  const { field, usual, seen, most, emptiedIn } = old;
  const wasFull = usual >= NEARLY_ALWAYS && seen >= ENOUGH_HISTORY;
  if (emptiedIn ? share < RECOVERED : wasFull && share < MOSTLY_NULL)
    return { ...old, latest: share, emptiedIn: emptiedIn ?? runId };
  const weight = Math.min(records / Math.min(seen + records, 10 * records), share > usual ? LEARNING.up : 1);
  const step = wasFull && share < usual ? Math.min(weight, LEARNING.down) : weight;
  return {
    field,
    usual: usual + (share - usual) * step,
    latest: share,
    seen: seen + records,
    most: Math.max(most, records),
  };
}

export function nextFill(history: FillHistory | undefined, evidence: FillEvidence): FillHistory {
  const { run, tally, rules, declared, liveKeys, unchanged } = evidence;
  const old = history ?? { run: 0, rules, fields: [] };
  if (tally === undefined) return { ...old, run: run.number };
  const isEdited = rules !== old.rules;
  const pool = (isEdited ? undefined : sumFill(old.pool, tally)) ?? tally;
  const counts = new Map(pool.fields.map(([name, present, filled]) => [name, { present, filled }]));
  // A field that an edit took out is forgotten. One that it kept is held to its past, so that a bad edit shows too.
  const kept = old.fields.filter(({ field }) => !isEdited || counts.has(field));
  const wanted = Math.max(ENOUGH_RECORDS, Math.min(unchanged, ENOUGH_AMONG_UNCHANGED));
  const enough = Math.min(wanted, liveKeys || pool.records);
  if (pool.records < enough) return { run: run.number, rules, fields: kept, pool };

  const known = new Map(kept.map((fill) => [fill.field, fill]));
  const fields = [...new Set([...known.keys(), ...counts.keys()])].flatMap((field): FieldFill[] => {
    const { present = 0, filled = 0 } = counts.get(field) ?? {};
    const records = declared || pool.truncated ? present : pool.records;
    const before = known.get(field);
    if (!before) return [{ field, usual: filled / records, latest: filled / records, seen: records, most: records }];
    return [
      records < Math.min(enough, ENOUGH_RECORDS, before.most)
        ? before
        : nextFieldFill(before, filled / records, records, run.id),
    ];
  });
  const fullest = new Set(fields.toSorted((a, b) => b.usual - a.usual).slice(0, MAX_FIELDS));
  return { run: run.number, rules, fields: fields.filter((fill) => fullest.has(fill)) };
}

/** The fields that have emptied, except those inside an object that has itself emptied. */
export function emptiedOf(fields: readonly FieldFill[]): EmptiedField[] {
  const emptied = fields.flatMap(({ field, usual, latest, emptiedIn }) =>
    emptiedIn ? [{ field, usualFill: rounded(usual), fill: rounded(latest), sinceRun: emptiedIn }] : [],
  );
  return emptied.filter(({ field }) => !emptied.some((outer) => field.startsWith(`${outer.field}.`)));
}

export const rounded = (share: number): number => Math.round(share * 1000) / 1000;

export async function readFill(store: RowStore, source: string): Promise<FieldFill[]> {
  return (await readRow<FillHistory>(store, fillKey(source)))?.value.fields ?? [];
}

/** Counts a run once, however often it is called, and gives the fields that now stand emptied. */
export async function recordFill(store: RowStore, source: string, evidence: FillEvidence): Promise<EmptiedField[]> {
  const history = await changeRow<FillHistory>(store, fillKey(source), (old) =>
    evidence.tally === undefined || (old && old.run >= evidence.run.number) ? undefined : nextFill(old, evidence),
  );
  return emptiedOf(history?.fields ?? []);
}

/** Takes the present fill of each emptied field as its usual one. */
export async function acceptFill(store: RowStore, source: string): Promise<void> {
  await changeRow<FillHistory>(store, fillKey(source), (old) => {
    if (!old?.fields.some(({ emptiedIn }) => emptiedIn)) return undefined;
    const accepted = (fill: FieldFill): FieldFill => ({ ...fill, usual: fill.latest, emptiedIn: undefined });
    return { ...old, fields: old.fields.map((fill) => (fill.emptiedIn ? accepted(fill) : fill)) };
  });
}
