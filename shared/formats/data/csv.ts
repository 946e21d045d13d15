// Makes records of a CSV file's rows. A row that could be read in two ways fails, with its line and the key to set.
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import type { JsonObject } from '../../base/records/json.js';
import { type CsvLayout, type CsvRow, isFilled, splitRows } from './csv-cells.js';
import { findLayout } from './csv-layout.js';
import type { FormatOptions } from './formats.js';
import { countOf, type Lines, type ParsedLines } from './lines.js';

const TOTAL =
  /^\s*(?:(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|итого|合计|合計|总计)\s*:?\s*$/iu;
const BELOW_THE_TABLE = 'set `csv.skipLastRows` to the number of rows below the table';

/** A column with no heading is named by its number, and a repeated heading gains its count. */
function fieldNames(headings: readonly string[]): string[] {
  const taken = new Set(headings);
  const counts = new Map<string, number>();
  return headings.map((heading, column) => {
    const count = (counts.get(heading) ?? 0) + 1;
    counts.set(heading, count);
    if (heading && count === 1) return heading;
    let name = heading ? `${heading}_${count}` : `column_${column + 1}`;
    while (taken.has(name)) name += '_';
    taken.add(name);
    return name;
  });
}

function recordMaker({ headings }: CsvLayout): (cells: string[]) => JsonObject {
  const names = fieldNames(headings);
  // Copying one object gives every record the same shape, and makes even `__proto__` a field like any other.
  const blank: JsonObject = Object.fromEntries(names.filter((_, at) => headings[at]).map((name) => [name, '']));
  return (cells) => {
    const record = { ...blank };
    for (let at = 0; at < names.length; at++) if (cells[at]) record[names[at] as string] = cells[at] as string;
    return record;
  };
}

/** Files that were joined, and reports in pages, have their header several times. */
function repeatsHeader({ cells }: CsvRow, { headings }: CsvLayout): boolean {
  return headings.length > 1 && headings.every((heading, at) => heading === (cells[at] ?? '').trim());
}

/** What is wrong with a row, if anything. */
function faultIn({ cells, quote }: CsvRow, { headings, delimiter }: CsvLayout): string | undefined {
  if (quote === 'open') return 'opens a quotation mark that is never closed. The file may be cut short';
  if (quote) return 'has a stray quotation mark in a quoted cell. If the file quotes no cell, set `csv.quotes: false`';
  if (cells.length > headings.length && cells.slice(headings.length).some(isFilled)) {
    return (
      `has ${cells.length} cells, and the header has ${headings.length}. A cell that holds ${JSON.stringify(delimiter)} ` +
      'needs quotation marks. If the header was misread, set `csv.delimiter` or `csv.skipRows`'
    );
  }
  if (cells.length < headings.length && delimiter.length > 1)
    return `has ${cells.length} cells, and the header has ${headings.length}. Check \`csv.delimiter\`, which is taken to be "${delimiter}"`;
  if (cells.length === 1 && headings.length > 1)
    return `has one cell, and the header has ${headings.length}. If it is a note, ${BELOW_THE_TABLE}`;
  return undefined;
}

function faultAtEnd({ cells }: CsvRow, { headings }: CsvLayout, lines: Lines, isEnded: boolean): string | undefined {
  if (!isEnded && cells.length < headings.length)
    return `has ${cells.length} of ${headings.length} cells, and no end. The file may be cut short. If it is a note, ${BELOW_THE_TABLE}`;
  if (!isEnded && lines.mayBeCut) return 'has no end, and the response has no length. The file may be cut short';
  return undefined;
}

export function parseCsv(lines: Lines, { csv = {} }: FormatOptions, known: CsvLayout | undefined): ParsedLines {
  const { isLast } = lines;
  const found = known ? { layout: known, offset: 0 } : findLayout(lines.text, csv);
  if (found === undefined) {
    if (!isLast || !isFilled(lines.text)) return { rows: [], used: 0 };
    const advice = 'Check `csv.skipRows`, `csv.delimiter` and `csv.quotes`.';
    throw new Failure('parse', `The CSV has no header. ${advice} It starts: ${excerpt(lines.text)}`);
  }
  const { layout, offset } = found;
  const { newline, headings } = layout;
  const text = lines.text.slice(offset, isLast ? undefined : lines.text.lastIndexOf(newline) + 1);
  function refuse(row: CsvRow, fault: string | undefined): void {
    if (fault === undefined) return;
    const line = lines.line + countOf(newline, lines.text.slice(0, offset + row.start));
    const message = `Line ${line} of the CSV ${fault}. It starts: ${excerpt(text.slice(row.start, row.end))}`;
    throw new Failure(fault.includes('cut short') ? 'parse' : 'fatal', message);
  }

  const rows = splitRows(text, layout);
  const unfinished = !isLast && rows.at(-1)?.quote === 'open' ? rows.pop() : undefined;
  const last = rows.at(-1);
  if (last?.quote) refuse(last, faultIn(last, layout));
  // The last rows wait for the next text, which shows whether they are the last of the file.
  const held = rows.splice(Math.max(0, rows.length - Math.max(csv.skipLastRows ?? 0, isLast ? 0 : 1)));
  if (isLast && last && held.length === 0) {
    refuse(last, faultAtEnd(last, layout, lines, /[\r\n]/.test(text.charAt(last.end - 1))));
    if (csv.skipLastRows === undefined && headings.length > 1 && TOTAL.test(last.cells.find(isFilled) ?? ''))
      refuse(last, `looks like a row of totals. If so, ${BELOW_THE_TABLE}, and if not, to 0`);
  }
  if (isLast && !known && !last) checkLoneHeader(lines, layout);

  const recordOf = recordMaker(layout);
  const records = rows
    .filter((row) => !repeatsHeader(row, layout))
    .map((row) => {
      refuse(row, faultIn(row, layout));
      return recordOf(layout.isPadded ? row.cells.map((cell) => cell.replace(/^ /, '')) : row.cells);
    });
  return { rows: records, used: offset + ((held[0] ?? unfinished)?.start ?? text.length), layout };
}

/** An error in plain text would pass for a header with no rows, and so for an empty source. So would a cut header. */
function checkLoneHeader({ text, mayBeCut }: Lines, { headings }: CsvLayout): void {
  const isSentence = headings.length === 1 && /\s/.test(headings[0] ?? '');
  if (isSentence || (mayBeCut && !/[\r\n]$/.test(text)))
    throw new Failure('parse', `The body is not CSV, or is cut short. It is only: ${excerpt(text)}`);
}
