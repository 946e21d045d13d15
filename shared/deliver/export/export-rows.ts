import { type Snapshot, type SnapshotOptions, withSnapshot } from '../../output/snapshot.js';
import type { Store } from '../../store/ports/store.js';
import { sqliteMerger } from './sqlite-merge.js';
import { tableOf, type WriteOptions, type WriteTable } from './table.js';
import { writeWhole } from './whole-file.js';

const FORMATS = {
  csv: () => import('./csv.js'),
  parquet: () => import('./parquet.js'),
  sqlite: () => import('./sqlite.js'),
} satisfies Record<string, () => Promise<{ default: WriteTable }>>;

export type Format = keyof typeof FORMATS;

export interface ExportOptions extends SnapshotOptions, WriteOptions {
  format: Format;
  out: string;
}

export interface Exported {
  rows: number;
  columns: string[];
}

/** With no store there are no rows, and the file has only the columns of `_weir`. */
export function exportRows(store: Store | undefined, source: string, options: ExportOptions): Promise<Exported> {
  function writeDraft(draft: string): Promise<Exported> {
    async function write(snapshot: Snapshot): Promise<Exported> {
      const table = await tableOf(source, snapshot);
      const format: { default: WriteTable } = await FORMATS[options.format]();
      await format.default(table, draft, options);
      return { rows: table.rowCount, columns: table.columns.map(({ name }) => name) };
    }
    return store ? withSnapshot(store, source, options, write) : write(async function* () {});
  }
  return writeWhole(options.out, writeDraft, options.format === 'sqlite' ? sqliteMerger : undefined);
}
