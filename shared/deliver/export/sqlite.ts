import { ExactNumber, type JsonValue, stringifyJson } from '../../base/records/json.js';
import { openSqlite } from '../../store/sqlite/open.js';
import { type ColumnType, isDouble, isInt64 } from './column-type.js';
import { quoted } from './sqlite-merge.js';
import type { Table } from './table.js';

/** A column with no declared type converts nothing, so each of its cells keeps its own. */
const DECLARED: Record<ColumnType['kind'], string> = {
  boolean: 'BOOLEAN',
  integer: 'INTEGER',
  double: 'REAL',
  decimal: '',
  mixed: '',
  text: 'TEXT',
  time: 'TEXT',
  list: 'TEXT',
  json: 'TEXT',
};

/** The driver binds every JavaScript number as a real, and only a bigint as an integer. */
function stored(value: JsonValue, type: ColumnType | undefined): string | number | bigint | null {
  if (value === null) return null;
  if (type?.kind === 'json' || type?.kind === 'list') return stringifyJson(value);
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as boolean | number);
  if (typeof value !== 'number' && !(value instanceof ExactNumber)) return value as string;
  const digits = String(value);
  if (isInt64(digits)) return BigInt(digits);
  return isDouble(value) ? Number(digits) : digits;
}

export default async function writeSqlite({ name, columns, rows }: Table, path: string): Promise<void> {
  const table = quoted(name.replace(/^sqlite_/i, '_$&'));
  const db = openSqlite(path);
  try {
    // Nobody sees the file until it is whole and flushed, so it needs no journal.
    db.unsafeMode().exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN');
    const declared = columns.map((column) => `${quoted(column.name)} ${DECLARED[column.type.kind]}`.trimEnd());
    db.exec(`CREATE TABLE ${table} (${declared.join(', ')})`);
    const insert = db.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => '?').join()})`);
    for await (const batch of rows()) {
      for (const { cells } of batch) insert.run(cells.map((value, at) => stored(value, columns[at]?.type)));
    }
    db.exec('COMMIT');
  } finally {
    db.close();
  }
}
