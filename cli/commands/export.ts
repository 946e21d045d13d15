import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import type { ExportFormat } from '../../shared/app/app.js';
import { counted } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy, LATEST_HELP } from './support/declare.js';
import { filled } from './support/flag-values.js';

interface ExportOptions {
  source: string;
  out: string;
  format?: ExportFormat;
  latest?: boolean;
  raw?: boolean;
}

const ENDINGS: Record<string, ExportFormat> = {
  '.csv': 'csv',
  '.parquet': 'parquet',
  '.sqlite': 'sqlite',
  '.sqlite3': 'sqlite',
  '.db': 'sqlite',
};

async function exportSource(context: CommandContext, options: ExportOptions): Promise<void> {
  const { source, latest, raw, format = ENDINGS[extname(options.out).toLowerCase()] } = options;
  if (options.out === '-') throw new UsageError('--out names a file. For standard output, use `weir cat`.');
  if (!format) throw new UsageError(`The name ${options.out} tells no format. Add --format csv, parquet or sqlite.`);
  // `process.exit` runs the handler that removes the unfinished file, which the signal's default action would not.
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.once(name, () => process.exit(EXIT[name]));

  const { out, rows, columns, warning } = await context.app.export(source, { format, out: options.out, latest, raw });
  if (warning) context.out.note(warning);
  await context.out.result(
    { source, format, out, rows, columns },
    `${source}: wrote ${counted(rows, 'row')} to ${options.out}`,
  );
}

export function declareExport(program: Command): void {
  program
    .command('export')
    .description("write a source's rows to a CSV, Parquet or SQLite file")
    .argument('<source>')
    .requiredOption('--out <path>', 'the file to write or replace; an SQLite file keeps its other tables', filled)
    .addOption(
      new Option('--format <format>', "by default, from the file's name").choices(['csv', 'parquet', 'sqlite']),
    )
    .option('--latest', LATEST_HELP)
    .option('--raw', "in CSV, put no ' before text that a spreadsheet would run")
    .action(handledBy(exportSource));
}
