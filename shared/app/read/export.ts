import { join, resolve, sep } from 'node:path';
import { formatCount } from '../../base/display.js';
import { UsageError } from '../../base/errors.js';
import { exportRows, type Format } from '../../deliver/export/export-rows.js';
import { MAX_FIELDS, REST_COLUMN } from '../../deliver/export/table.js';
import { DATABASE_FILE } from '../../store/backends/embedded/layout.js';
import { FOLDERS } from '../../store/layout.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

export interface ExportOptions {
  out: string;
  format: Format;
  latest?: boolean | undefined;
  raw?: boolean | undefined;
}

export interface Exported {
  /** The file's absolute path. */
  out: string;
  rows: number;
  columns: number;
  warning?: string | undefined;
}

function refuseOwnFiles(dir: string, path: string): void {
  const own = [DATABASE_FILE, ...FOLDERS.map((name) => name + sep)];
  if (own.some((start) => path.startsWith(join(dir, start))))
    throw new UsageError(`${path} is among Weir's own files. Choose another place for --out.`);
}

export async function exportSource(workspace: Workspace, source: string, options: ExportOptions): Promise<Exported> {
  const out = resolve(options.out);
  refuseOwnFiles(workspace.dir, out);
  await chooseStoredSources(workspace, [source]);
  const { rows, columns } = await exportRows(await workspace.existingStore(), source, { ...options, out });
  const warning = columns.includes(REST_COLUMN)
    ? `${source} has over ${formatCount(MAX_FIELDS)} fields. The others are in ${REST_COLUMN}, as JSON.`
    : undefined;
  return { out, rows, columns: columns.length, warning };
}
