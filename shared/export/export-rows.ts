import { type Snapshot, type SnapshotOptions, withSnapshot } from '../output/snapshot.js';
import type { Store } from '../ports/store.js';
import { tableOf, type WriteTable } from './table.js';
import { writeWhole } from './whole-file.js';

const FORMATS = {
  csv: () => import('./csv.js'),
  parquet: () => import('./parquet.js'),
  sqlite: () => import('./sqlite.js'),
} satisfies Record<string, () => Promise<{ default: WriteTable }>>;

export type Format = keyof typeof FORMATS;

export interface ExportOptions extends SnapshotOptions {
  format: Format;
  out: string;
}

export interface Exported {
  rows: number;
  columns: string[];
}

/** With no store there are no rows, and the file has only the columns of `_weir`. */
export function exportRows(store: Store | undefined, source: string, options: ExportOptions): Promise<Exported> {
  return writeWhole(options.out, (draft) => {
    async function write(snapshot: Snapshot): Promise<Exported> {
      const table = await tableOf(source, snapshot);
      await (await FORMATS[options.format]()).default(table, draft);
      return { rows: table.rowCount, columns: table.columns.map(({ name }) => name) };
    }
    return store ? withSnapshot(store, source, options, write) : write(async function* () {});
  });
}
