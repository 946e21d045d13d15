import { formatCount } from '../../shared/base/display.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import type { CommandContext } from '../context.js';

export interface Listing<Item> {
  read(source: string): AsyncIterable<Item>;
  /** The columns, by heading. Numbers are aligned to the right. */
  columns: Record<string, (item: Item) => string | number>;
  /** Said in place of an empty table. */
  empty: string;
}

type Cell = string | number;

/** Rows are printed this many at a time, so that a list of any length needs little memory. */
const BATCH = 500;

/** One long cell runs over, rather than pushing every row's later cells out of sight. */
const WIDEST_COLUMN = 80;

function tabulator(headings: readonly string[]): (rows: readonly Cell[][]) => string[] {
  let widths: number[] = [];
  return (rows) => {
    const texts = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? formatCount(cell) : oneLine(cell))));
    if (widths.length === 0) texts.unshift([...headings]);
    widths = headings.map((_, at) =>
      Math.min(WIDEST_COLUMN, Math.max(widths[at] ?? 0, ...texts.map((row) => row[at]?.length ?? 0))),
    );
    const isNumeric = headings.map((_, at) => rows.some((row) => typeof row[at] === 'number'));
    const pad = (text: string, at: number): string =>
      isNumeric[at] ? text.padStart(widths[at] ?? 0) : text.padEnd(widths[at] ?? 0);
    return texts.map((row) => row.map(pad).join('  ').trimEnd());
  };
}

async function* batches<Item>(
  sources: readonly string[],
  { read }: Listing<Item>,
): AsyncIterable<(Item & { source: string })[]> {
  let batch = [];
  for (const source of sources) {
    for await (const item of read(source)) {
      if (batch.push({ source, ...item }) < BATCH) continue;
      yield batch;
      batch = [];
    }
  }
  if (batch.length > 0) yield batch;
}

/** Prints what the named sources hold, or all of them, as a table or as JSON lines. */
export async function printListing<Item>(
  context: CommandContext,
  names: readonly string[],
  listing: Listing<Item>,
): Promise<void> {
  const { flags, out } = context;
  const sources = await context.app.storedSources(names);
  const tabulate = tabulator(['SOURCE', ...Object.keys(listing.columns)]);
  const cellsOf = (item: Item & { source: string }): Cell[] => [
    item.source,
    ...Object.values(listing.columns).map((cell) => cell(item)),
  ];
  let isEmpty = true;
  for await (const batch of batches(sources, listing)) {
    isEmpty = false;
    const lines = flags.json ? batch.map((item) => JSON.stringify(item)) : tabulate(batch.map(cellsOf));
    if (!(await out.lines(lines))) return;
  }
  if (isEmpty && !flags.json) out.note(listing.empty);
}
