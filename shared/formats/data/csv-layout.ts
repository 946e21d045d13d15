// Tells from the start of a CSV file how it was saved: its delimiter, its line ends, and which row is the header.
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import { type CsvLayout, type CsvRow, type Dialect, isFilled, splitRows } from './csv-cells.js';
import type { CsvOptions } from './formats.js';
import { countOf } from './lines.js';

/** In order of preference. The comma is last, since it is the likeliest to be part of a cell. */
const DELIMITERS = ['\t', ';', '|', ','];
const SAMPLE_ROWS = 100;
/** The header is looked for among this many rows. */
const MAX_TITLE_ROWS = 20;
/** Excel reads the delimiter from such a first line. */
const DELIMITER_LINE = /^"?sep=(.)"?(?:\r?\n|\r)/i;
const OTHER_FORMAT = /^\s*(?:<(?:!doctype|html|head|body|\?xml)|\[?\s*\{\s*["}]|%PDF-)/i;
/** A number, a date or a time, which a heading seldom is. */
const LIKE_A_VALUE = /^\s*[-+]?\d[\d\s.,:/TZ+-]*$/;
/** The header travels in a row of the table. */
const MAX_HEADER_CHARS = 50_000;

interface Candidate {
  dialect: Dialect;
  rows: CsvRow[];
  /** The most common number of cells, and how many rows have it. */
  width: number;
  votes: number;
}

function candidateFor(text: string, dialect: Dialect): Candidate {
  const rows = splitRows(text, dialect, SAMPLE_ROWS).filter(({ quote }) => !quote);
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const ranked = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  // Titles and notes have one cell. In a short table they may outnumber the rows.
  const isTable = rows.length <= 2 * MAX_TITLE_ROWS && ranked.some(([width, votes]) => width > 1 && votes > 1);
  const [width, votes] = ranked.find(([cells]) => cells > 1 || !isTable) ?? [1, 0];
  return { dialect, rows, width, votes };
}

/** Some files have a space after every delimiter. Their header has as many cells with it as without. */
function withSpaces(text: string, plain: Candidate): Candidate | undefined {
  const spaced = candidateFor(text, { ...plain.dialect, delimiter: `${plain.dialect.delimiter} ` });
  const header = spaced.rows.find(({ cells }) => cells.length === spaced.width);
  const isAlike = plain.rows.some(({ start, cells }) => start === header?.start && cells.length === spaced.width);
  return spaced.width > 1 && isAlike && spaced.votes >= plain.votes ? spaced : undefined;
}

/** The number of columns up to the last one that has something in it. */
const extentOf = ({ cells }: CsvRow): number => cells.findLastIndex(isFilled) + 1;

/** A title is a row that the rows below it outgrow. The header is the first row that is none. */
function headerOf({ rows, width }: Candidate, lineOf: (row: CsvRow) => number): CsvRow | undefined {
  const body = rows.filter(({ cells }) => cells.length === width);
  const used = Array.from({ length: width }, (_, at) => at).filter((at) => body.some(({ cells }) => cells[at]?.trim()));
  const extent = (used.at(-1) ?? -1) + 1;
  const named = ({ cells }: CsvRow): number => used.filter((at) => cells[at]?.trim()).length;
  // One column may lack a heading, as the index of a data frame does.
  const isTitle = (row: CsvRow): boolean => extentOf(row) < extent || named(row) < used.length - 1;
  const [first] = rows;
  const header = rows.slice(0, MAX_TITLE_ROWS).find((row) => !isTitle(row));
  if (first === undefined || header === first) return first;
  if (header && !header.cells.some((cell) => LIKE_A_VALUE.test(cell))) return header;
  throw new Failure(
    'fatal',
    `The CSV's header is unclear: line ${lineOf(first)} names ${named(first)} of its ${used.length} columns. Set ` +
      '`csv.skipRows` to the number of lines above the header (0 for none), and `csv.delimiter` if need be. ' +
      `That line starts: ${excerpt(first.cells.join(' '))}`,
  );
}

/** The offset after `count` lines, if the text has that many. */
function afterLines(text: string, newline: string, count: number): number | undefined {
  let offset = 0;
  for (let line = 0; line < count; line++) {
    offset = text.indexOf(newline, offset) + 1;
    if (offset === 0) return undefined;
  }
  return offset;
}

/** Gives the layout and the offset of the first row below the header, or nothing if the text holds no header. */
export function findLayout(text: string, options: CsvOptions): { layout: CsvLayout; offset: number } | undefined {
  if (OTHER_FORMAT.test(text.slice(0, 200)))
    throw new Failure('parse', `The body is not CSV. It starts: ${excerpt(text)}`);
  const newline = /^[^\r\n]*\r(?!\r?\n)/.test(text) ? '\r' : '\n';
  if (text.slice(0, 16).includes('\0'))
    throw new Failure(
      'parse',
      "The body is not text. If it is UTF-16, set the source's `encoding` to utf-16le or utf-16be.",
    );
  const declared = DELIMITER_LINE.exec(text);
  const skipped = afterLines(text, newline, Math.max(options.skipRows ?? 0, declared ? 1 : 0));
  if (skipped === undefined) return undefined;

  const given = options.delimiter ?? declared?.[1];
  const candidates = (given === undefined ? DELIMITERS : [given]).map((delimiter) =>
    candidateFor(text.slice(skipped), { delimiter, newline, quotes: options.quotes ?? true }),
  );
  const [best] = candidates.filter(({ width }) => width > 1).sort((a, b) => b.votes - a.votes);
  // With no delimiter in most rows, the file has one column, or its rows leave out their empty cells.
  const plain =
    best ?? candidates.find(({ rows }) => (rows[0]?.cells.length ?? 0) > 1) ?? (candidates.at(-1) as Candidate);
  const chosen = (given === undefined && withSpaces(text.slice(skipped), plain)) || plain;
  const lineOf = ({ start }: CsvRow): number => 1 + countOf(newline, text.slice(0, skipped + start));
  const header = options.skipRows === undefined ? headerOf(chosen, lineOf) : chosen.rows[0];
  if (header === undefined) return undefined;
  if (header.end - header.start > MAX_HEADER_CHARS)
    throw new Failure('fatal', `The CSV's header is over the limit of ${MAX_HEADER_CHARS} characters.`);
  const headings = header.cells.map((cell) => cell.trim());
  const isPadded = headings.length > 1 && header.cells.slice(1).every((cell) => cell.startsWith(' '));
  return { layout: { ...chosen.dialect, headings, isPadded }, offset: skipped + header.end };
}
