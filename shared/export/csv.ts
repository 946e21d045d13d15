import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type JsonValue, textOf } from '../records/json.js';
import type { Table, WriteTable } from './table.js';

/** Spreadsheets skip blanks before a formula, and some take the full-width signs for the plain ones. */
const RUNNABLE = /^[\t\r\n]|^[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠]/u;

/** Where the decimal sign is a comma, a spreadsheet splits at semicolons. An empty text is quoted, and null is not. */
const NEEDS_QUOTES = /[",;\t\r\n]|^\s|\s$|^$/;

const CHUNK_LENGTH = 2 ** 20;

function cell(value: JsonValue): string {
  if (value === null) return '';
  if (typeof value === 'number') return String(value);
  const text = typeof value === 'string' && RUNNABLE.test(value) ? `'${value}` : textOf(value);
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const line = (cells: readonly JsonValue[]): string => `${cells.map(cell).join(',')}\r\n`;

async function* chunksOf(table: Table): AsyncIterable<string> {
  let chunk = line(table.columns.map(({ name }) => name));
  for await (const rows of table.rows()) {
    for (const { cells } of rows) {
      chunk += line(cells);
      if (chunk.length < CHUNK_LENGTH) continue;
      yield chunk;
      chunk = '';
    }
  }
  yield chunk;
}

const writeCsv: WriteTable = (table, path) => pipeline(chunksOf(table), createWriteStream(path));

export default writeCsv;
