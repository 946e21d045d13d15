import { extname, join, resolve, sep } from 'node:path';
import { counted, formatCount } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import { exportRows, type Format } from '../../shared/deliver/export/export-rows.js';
import { MAX_FIELDS, REST_COLUMN } from '../../shared/deliver/export/table.js';
import { DATABASE_FILE } from '../../shared/store/backends/embedded/layout.js';
import { FOLDERS } from '../../shared/store/layout.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';

interface ExportOptions {
  source: string;
  out: string;
  format?: Format;
  latest?: boolean;
  raw?: boolean;
}

const ENDINGS: Record<string, Format> = {
  '.csv': 'csv',
  '.parquet': 'parquet',
  '.sqlite': 'sqlite',
  '.sqlite3': 'sqlite',
  '.db': 'sqlite',
};

function refuseOwnFiles(dir: string, path: string): void {
  const own = [DATABASE_FILE, ...FOLDERS.map((name) => name + sep)];
  if (own.some((start) => path.startsWith(join(dir, start))))
    throw new UsageError(`${path} is among Weir's own files. Choose another place for --out.`);
}

export default async function exportSource(context: CommandContext, options: ExportOptions): Promise<void> {
  const { source, latest, raw, format = ENDINGS[extname(options.out).toLowerCase()] } = options;
  if (options.out === '-') throw new UsageError('--out names a file. For standard output, use `weir cat`.');
  if (!format) throw new UsageError(`The name ${options.out} tells no format. Add --format csv, parquet or sqlite.`);
  const out = resolve(options.out);
  refuseOwnFiles(context.dir, out);
  await chooseStoredSources(context, [source]);
  // An exit removes the unfinished file, and death by a signal would not.
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.once(name, () => process.exit(EXIT[name]));

  const { rows, columns } = await exportRows(await context.existingStore(), source, { format, out, latest, raw });
  if (columns.includes(REST_COLUMN))
    context.out.note(
      `${source} has over ${formatCount(MAX_FIELDS)} fields. The others are in ${REST_COLUMN}, as JSON.`,
    );
  await context.out.result(
    { source, format, out, rows, columns: columns.length },
    `${source}: wrote ${counted(rows, 'row')} to ${options.out}`,
  );
}
