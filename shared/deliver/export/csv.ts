import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { type JsonValue, textOf } from '../../base/records/json.js';
import type { Table, WriteTable } from './table.js';

/** Spreadsheets skip blanks before a formula, and some take the full-width signs for the plain ones. */
const RUNNABLE = /^[\t\r\n]|^[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠]/u;

/** A spreadsheet reads these as numbers, so there is nothing to run: `-19.00`, `+1,299.50`, `-1e-7`. */
const PLAIN_NUMBER = /^[+-][.,]?\d(?:[\d.,]*\d)?(?:e[+-]?\d+)?$/i;

/** Where the decimal sign is a comma, a spreadsheet splits at semicolons. An empty text is quoted, and null is not. */
const ALSO_QUOTED = /[;\t]|^\s|\s$|^$/;

const CHUNK_LENGTH = 2 ** 18;

/** The library's own `escapeFormulae` would mark numbers, and would miss a formula after a blank. */
function cell(value: JsonValue, raw: boolean): string | null {
  if (value === null) return null;
  if (typeof value !== 'string') return textOf(value);
  return !raw && RUNNABLE.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : value;
}

function linesOf(records: (string | null)[][]): string {
  if (records.length === 0) return '';
  return `${Papa.unparse(records, { newline: '\r\n', quotes: (text: string) => ALSO_QUOTED.test(text) })}\r\n`;
}

async function* chunksOf(table: Table, raw: boolean): AsyncIterable<string> {
  let records = [table.columns.map(({ name }) => cell(name, raw))];
  let length = 0;
  for await (const rows of table.rows()) {
    for (const { cells, size } of rows) {
      records.push(cells.map((value) => cell(value, raw)));
      length += size + cells.length;
      if (length < CHUNK_LENGTH) continue;
      yield linesOf(records);
      [records, length] = [[], 0];
    }
  }
  yield linesOf(records);
}

const writeCsv: WriteTable = (table, path, { raw = false }) => pipeline(chunksOf(table, raw), createWriteStream(path));

export default writeCsv;
