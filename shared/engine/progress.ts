// A run's running totals. They feed the progress line, back-pressure and the count of requests, and prove nothing.
import { rowKey } from '../layout.js';
import { changeRow } from '../ports/change-row.js';
import type { Store } from '../ports/store.js';
import type { RowKey } from '../ports/table.js';

/** Each batch adds to one of these rows, by chance, so that a large fleet does not queue for one. */
const ROWS = 4;

export interface Progress {
  requests: number;
  errors: number;
  opened: number;
  done: number;
  /** Failed, or gone into a tier. */
  failed: number;
}

type ProgressRow = Progress & { run: number };

const NONE: Progress = { requests: 0, errors: 0, opened: 0, done: 0, failed: 0 };

function progressKey(source: string, row: number): RowKey {
  return rowKey(source, 'state', `progress#${row}`);
}

function sum(a: Progress, b: Partial<Progress>): Progress {
  const total = { ...NONE };
  for (const name of Object.keys(NONE) as (keyof Progress)[]) total[name] = a[name] + (b[name] ?? 0);
  return total;
}

export async function addProgress(store: Store, source: string, run: number, more: Partial<Progress>): Promise<void> {
  if (Object.values(more).every((count) => count === 0)) return;
  await changeRow<ProgressRow>(store, progressKey(source, Math.floor(store.random.fraction() * ROWS)), (row) =>
    row && row.run > run ? undefined : { ...sum(row?.run === run ? row : NONE, more), run },
  );
}

export async function readProgress({ table }: Store, source: string, run: number): Promise<Progress> {
  const rows = await table.read<ProgressRow>(Array.from({ length: ROWS }, (_, row) => progressKey(source, row)));
  return rows.reduce((total, row) => (row?.value.run === run ? sum(total, row.value) : total), NONE);
}

export function openTasks({ opened, done, failed }: Progress): number {
  return Math.max(0, opened - done - failed);
}
