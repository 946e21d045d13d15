// Finds the column of URLs in a spreadsheet's export, whatever its separator and whatever stands above its headings.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Parser } from 'csv-parse';
import { type Options, parse } from 'csv-parse/sync';
import { messageOf, UsageError } from '../../base/errors.js';
import { MAX_LINE_CHARS } from '../../config/saved-text.js';

/** Separators in order of preference. The comma is last, since it is the likeliest to be part of a cell. */
export const DELIMITERS = ['\t', ';', '|', ','];
const LENIENT: Options = { relax_quotes: true, relax_column_count: true };

/** The separator and the column are chosen from this many lines, and this many characters of them. */
export const SAMPLE = { lines: 1000, characters: 2 ** 18 };
/** More rows than this without a URL are not notes below a table, but faults in it. */
const MOST_NOTES = 10_000;

const URL_START = /^https?:\/\//i;
/** What was meant as a URL, even if it is none: `www.shop.example`, `/p/1`, `htp://shop.example`. */
const ADDRESS_LIKE = /^(?:\/|\S*:\/\/|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:[/?]|$))/i;
const TOTAL = /^(?:grand |sub-?)?(?:tota+l[es]?|sum|summe|gesamt\p{L}*|итого|合计|合計|总计)(?!\p{L})/iu;

/** Headings from the best to the worst. A column under any other heading is read only if no other holds URLs. */
const HEADINGS = [/^ur[li]s?$/, /\bur[li]s?\b/, /^(?:links?|loc|href)$/, /^address$/, /\b(?:links?|page|web ?site)\b/];
/** Headings of columns whose URLs are about a row's page, such as its image, and are not the page itself. */
const SIDE_COLUMN = /\b(?:image|img|photo|picture|thumb|logo|icon|avatar|redirect|canonical|referr?er|parent)/;

export interface Entry {
  text: string;
  /** For an error: `urls.txt:3`. */
  place: () => string;
}

interface SheetRow {
  cells: string[];
  /** The line on which it ends, from 1. */
  line: number;
}

export interface Layout {
  delimiter: string;
  headings: SheetRow;
  /** The columns that are most likely to be meant. More than one is a tie. */
  columns: number[];
}

/** Lower is better. `pageUrl`, `page_url` and "Page URL" are one heading. */
function rankOf(heading: string): number {
  const words = heading
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .trim()
    .toLowerCase();
  if (SIDE_COLUMN.test(words)) return HEADINGS.length + 1;
  const rank = HEADINGS.findIndex((pattern) => pattern.test(words));
  return rank < 0 ? HEADINGS.length : rank;
}

/** Whether a line by itself is the heading of a list. */
export function isListHeading(line: string): boolean {
  return rankOf(line) < HEADINGS.length && !/^\s*#|:\/\//.test(line) && !ADDRESS_LIKE.test(line.trim());
}

/** The parser's options for visiting each row that is not empty, and keeping none. */
function visitingRows(options: Options, visit: (row: SheetRow) => void): Options {
  return {
    ...LENIENT,
    ...options,
    on_record(cells: string[], { lines }) {
      const trimmed = cells.map((cell) => cell.trim().replace(/^"(.*)"$/, '$1'));
      if (trimmed.some(Boolean)) visit({ cells: trimmed, line: lines });
      return null;
    },
  };
}

/** The columns that may hold the URLs, if `headings` is the row of headings and `body` lies below it. */
function bestColumns({ cells: headings }: SheetRow, body: SheetRow[]): number[] {
  const candidates = headings.flatMap((heading, column) => {
    const rank = rankOf(heading);
    const filled = body.filter(({ cells }) => cells[column]);
    const holds = (pattern: RegExp): boolean => filled.some(({ cells }) => pattern.test(cells[column] as string));
    // Over a plain list, a comment or a title that has a comma would look like headings.
    if (column === 0 && /^#./.test(heading) && heading.toLowerCase() !== '#url') return [];
    if (rank === 0) return { column, rank };
    const rows = filled.length > 0 ? filled : body;
    if (rows.filter(({ cells }) => cells.length < 2).length * 2 > rows.length) return [];
    if (rank === 1 && filled.length === 0) return { column, rank };
    return holds(rank < HEADINGS.length ? ADDRESS_LIKE : URL_START) ? { column, rank } : [];
  });
  const best = candidates.reduce((lowest, { rank }) => Math.min(lowest, rank), Number.POSITIVE_INFINITY);
  return candidates.filter(({ rank }) => rank === best).map(({ column }) => column);
}

function layoutWith(sample: string, delimiter: string): Layout | undefined {
  const rows: SheetRow[] = [];
  // The sample may end inside a quoted cell.
  parse(
    sample,
    visitingRows({ delimiter, skip_records_with_error: true }, (row) => rows.push(row)),
  );
  const hasUrl = ({ cells }: SheetRow): boolean => cells.some((cell) => URL_START.test(cell));
  const layouts = rows.slice(0, 30).flatMap((headings, at): Layout | [] => {
    if (headings.cells.length < 2 || hasUrl(headings)) return [];
    const columns = bestColumns(headings, rows.slice(at + 1));
    // Below a URL, only a row that says "url" is headings. The URL was then part of a title.
    const isBelowUrl = rows.slice(0, at).some(hasUrl) && !headings.cells.some((cell) => rankOf(cell) === 0);
    return columns.length === 0 || isBelowUrl ? [] : { delimiter, headings, columns };
  });
  // A title may speak of links too, so the last such row is the headings. Repeated headings count where they first stand.
  const named = layouts.filter((layout) => columnRank(layout) < HEADINGS.length);
  const firstUrlLine = rows.find(hasUrl)?.line ?? Number.POSITIVE_INFINITY;
  const above = named.findLast(({ headings }) => headings.line < firstUrlLine);
  const fullest = (a: Layout, b: Layout): number => filledCells(b) - filledCells(a);
  return above ?? named[0] ?? layouts.sort(fullest)[0];
}

const columnRank = ({ headings, columns }: Layout): number => rankOf(headings.cells[columns[0] as number] as string);
const filledCells = ({ headings }: Layout): number => headings.cells.filter(Boolean).length;

/** Gives undefined if the lines are not a table with headings. */
export function findLayout(lines: readonly string[]): Layout | undefined {
  const sample = lines.slice(0, SAMPLE.lines).join('\n').slice(0, SAMPLE.characters);
  const layouts = DELIMITERS.flatMap(
    (delimiter) => (sample.includes(delimiter) && layoutWith(sample, delimiter)) || [],
  );
  return layouts.sort((a, b) => columnRank(a) - columnRank(b) || filledCells(b) - filledCells(a))[0];
}

export async function visitTable(
  blocks: Iterable<string>,
  name: string,
  { delimiter, headings, columns }: Layout,
  visit: (entry: Entry) => void,
): Promise<void> {
  const [column = 0, otherColumn] = columns;
  if (otherColumn !== undefined) {
    const [first, second] = [column, otherColumn].map((at) => JSON.stringify(headings.cells[at]));
    throw new UsageError(
      `${name}: both ${first} and ${second} may be the column to add. Give it alone the heading "url".`,
    );
  }
  const entries = withoutTotals(visit);
  const options = visitingRows({ delimiter, max_record_size: MAX_LINE_CHARS }, ({ cells, line }) => {
    const cell = cells[column];
    if (line <= headings.line) return;
    if (cells.slice(headings.cells.length).some(Boolean) && cells.some((each) => each.includes('://')))
      throw new Error(`line ${line} has more cells than headings; put a URL that has "${delimiter}" in quotes`);
    if (!cell && cells.length === 1 && URL_START.test(cells[0] as string))
      throw new Error(`line ${line} has a URL outside the column "${headings.cells[column]}"`);
    if (cell && cell !== headings.cells[column]) entries.push({ text: cell, place: () => `${name}:${line}` });
  });
  try {
    await pipeline(Readable.from(blocks, { highWaterMark: 1 }), new Parser(options).resume());
  } catch (error) {
    throw new UsageError(`${name}: ${messageOf(error)}`);
  }
  entries.end();
}

/** Leaves out rows of totals, and the notes below a table's last URL. */
function withoutTotals(visit: (entry: Entry) => void): { push(entry: Entry): void; end(): void } {
  let sinceAddress: Entry[] = [];
  let hasAddress = false;
  return {
    push(entry) {
      sinceAddress.push(entry);
      const isAddress = ADDRESS_LIKE.test(entry.text) || entry.text.includes('://');
      if (!isAddress && sinceAddress.length <= MOST_NOTES) return;
      for (const held of sinceAddress) if ((isAddress && held === entry) || !TOTAL.test(held.text)) visit(held);
      [sinceAddress, hasAddress] = [[], hasAddress || isAddress];
    },
    end() {
      if (!hasAddress) for (const entry of sinceAddress) visit(entry);
    },
  };
}
