// A digest of a row's values that is the same for the cells that were written and for those that a database gives back.
import { hash } from 'node:crypto';
import { isNumber, splitNumber } from 'lossless-json';
import { ExactNumber, isJsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import type { Cells } from '../load/database.js';
import { type Column, OP, REST } from '../load/layout.js';

/** Equal for `1.50`, `1.5` and `15e-1`. */
function plainNumber(written: string): string {
  // DuckDB leaves out the zero before the point if a column has no room for it.
  const text = written.replace(/^(-?)\./, '$10.');
  if (!isNumber(text)) return text;
  const { sign, digits, exponent } = splitNumber(text);
  return /^0*$/.test(digits) ? '0' : `${sign}${digits}e${exponent}`;
}

/** `jsonb` keeps neither the order of an object's keys nor the spelling of a number. */
function plainJson(value: JsonValue): string {
  if (typeof value === 'number' || value instanceof ExactNumber) return plainNumber(String(value));
  if (Array.isArray(value)) return `[${value.map(plainJson)}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([name, inner]) => `${JSON.stringify(name)}:${plainJson(inner)}`);
  return `{${members.sort()}}`;
}

/** Gives nothing for an empty list or object, which is `NULL` in rows that were loaded before its column was made. */
function plainCell({ name, type, isFallback }: Column, cell: string): string | undefined {
  if (type === 'json') return cell === '[]' || cell === '{}' ? undefined : plainJson(parseJson(cell));
  // An erasure turns an update into an insert in the shards, if it took the key's earlier rows.
  if (name === OP) return cell === 'update' ? 'insert' : cell;
  if (type === 'timestamp') return cell.replace(/\.?0*Z$/, '');
  // A number may be in either of a field's two columns, depending on whether the first could widen at the time.
  return type === 'integer' || type === 'decimal' || isFallback ? plainNumber(cell) : cell;
}

/**
 * Gives the digest of a row of these columns, or `null` for one that has `_weir_rest`. Which of such a row's fields
 * overflowed depends on the columns' types when it was loaded.
 */
export function rowDigester(columns: readonly Column[]): (cells: Cells) => string | null {
  const fields = columns
    .map((column, at) => ({ column, at, label: JSON.stringify(column.path ?? column.name) }))
    .sort((a, b) => Number(a.label > b.label) - Number(a.label < b.label));
  return (cells) => {
    let text = '';
    for (const { column, at, label } of fields) {
      const cell = cells[at];
      if (cell === undefined) continue;
      if (column.name === REST) return null;
      const plain = plainCell(column, cell);
      if (plain !== undefined) text += `${label}${plain.length}:${plain}`;
    }
    return hash('sha256', text, 'base64').slice(0, 22);
  };
}
