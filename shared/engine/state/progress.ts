// A run's running totals, for the progress line, back-pressure and the count of requests. They are estimates, so
// nothing about the end of a run is decided from them.

import type { TaskSpec } from '../../sources/source.js';
import { changeRow, type RowStore } from '../../store/change-row.js';
import { progressKey } from '../../store/layout.js';
import { type FillTally, sumFill } from './vitals/fill-tally.js';

/** Each batch adds to one of this many rows, chosen at random, so that a large fleet does not compete for one. */
const ROWS = 4;
const HALF_LIFE_MS = 300_000;

export interface Progress {
  requests: number;
  errors: number;
  opened: number;
  done: number;
  /** Failed, or gone into a tier. */
  failed: number;
}

export interface RunningTotals extends Progress {
  /** When the last batch was added. */
  at?: number | undefined;
  /** Counts that decay with time, so that hours of success do not hide a bad ten minutes. */
  lately: { requests: number; errors: number };
  fill?: FillTally | undefined;
  /** The highest `walkSize` that a task has had. */
  size?: number | undefined;
}

type ProgressRow = RunningTotals & { run: number };

const NONE: Progress = { requests: 0, errors: 0, opened: 0, done: 0, failed: 0 };
const NO_PROGRESS: RunningTotals = { ...NONE, lately: { requests: 0, errors: 0 } };

function sum(a: Progress, b: Partial<Progress>): Progress {
  const total = { ...NONE };
  for (const name of Object.keys(NONE) as (keyof Progress)[]) total[name] = a[name] + (b[name] ?? 0);
  return total;
}

function faded({ lately, at = 0 }: Partial<RunningTotals>, now: number): RunningTotals['lately'] {
  const weight = 0.5 ** (Math.max(0, now - at) / HALF_LIFE_MS);
  const fade = (count = 0): number => Math.round(count * weight * 100) / 100;
  return { requests: fade(lately?.requests), errors: fade(lately?.errors) };
}

function merge(a: RunningTotals, b: Partial<RunningTotals>): RunningTotals {
  const at = Math.max(a.at ?? 0, b.at ?? 0) || undefined;
  const [older, newer] = [faded(a, at ?? 0), faded(b, at ?? 0)];
  const lately = { requests: older.requests + newer.requests, errors: older.errors + newer.errors };
  const size = Math.max(a.size ?? 0, b.size ?? 0) || undefined;
  return { ...sum(a, b), at, lately, size, fill: a.fill && b.fill ? sumFill(a.fill, b.fill) : (a.fill ?? b.fill) };
}

export async function addProgress(
  store: RowStore,
  source: string,
  run: number,
  more: Partial<Progress> & Pick<RunningTotals, 'at' | 'size'>,
  fill?: FillTally,
): Promise<void> {
  if (Object.values(more).every((count) => !count)) return;
  const { requests = 0, errors = 0 } = more;
  const added = { ...more, at: store.clock.now(), lately: { requests, errors }, fill };
  await changeRow<ProgressRow>(store, progressKey(source, Math.floor(store.random.fraction() * ROWS)), (row) =>
    row && row.run > run ? undefined : { ...merge(row?.run === run ? row : NO_PROGRESS, added), run },
  );
}

export async function readProgress({ table }: RowStore, source: string, run: number): Promise<RunningTotals> {
  const rows = await table.read<ProgressRow>(Array.from({ length: ROWS }, (_, row) => progressKey(source, row)));
  return rows.reduce((total, row) => (row?.value.run === run ? merge(total, row.value) : total), NO_PROGRESS);
}

export function openTasks({ opened, done, failed }: Progress): number {
  return Math.max(0, opened - done - failed);
}

/** What these tasks say of their walk's size. A run that continues an earlier run's walk does only a part of it. */
export function sizeFrom(
  tasks: readonly TaskSpec[],
  { run, walk }: { run: { number: number }; walk: { openedBy: number } },
): number | undefined {
  if (walk.openedBy !== run.number) return undefined;
  return tasks.reduce((size, { walkSize = 0 }) => Math.max(size, walkSize), 0) || undefined;
}

/** How many tasks the run has in all, if its source has said so and the run has not outgrown that. */
export function totalTasks({ size, opened }: RunningTotals): number | undefined {
  return size !== undefined && opened <= size ? size : undefined;
}
