// What a kind of database must provide. Everything else about loading is shared: see `load-source.ts`.
import { WeirError } from '../../base/errors.js';
import type { Column } from './layout.js';

/** One value for each column, as text that the database casts to the column's type. A hole is `NULL`. */
export type Cells = (string | undefined)[];

/** The load cannot go on until the user acts. The message says how. */
export class LoadRefused extends WeirError {}

export interface Limits {
  /** The most digits that a decimal column holds, before and after the point together. */
  decimalDigits: number;
  /** The most bytes of a row that must stay in one page, where a long value counts only as a pointer. */
  rowBytes: number;
}

export interface FoundColumn {
  name: string;
  /** A view or the like uses the column, so that its type cannot change and its table cannot be dropped. */
  isPinned: boolean;
}

/** One connection, to one schema. Table names are given without the schema, and unquoted. */
export interface Database {
  limits: Limits;
  /** How much JSON to write at a time. Less takes less memory, but without an index each batch's deletes scan the table. */
  batchChars: number;
  /** Whether tables get a primary key. A column store finds keys without an index, which would only take memory. */
  hasPrimaryKeys: boolean;
  /** What follows a `SELECT` so that it locks its rows until the transaction ends. */
  forUpdate: string;
  /** The table's name for a statement, quoted and with its schema. */
  qualified(table: string): string;
  sqlType(column: Column): string;
  /** An expression for the SHA-256 of a text column, in lower-case hex. */
  sha256(column: string): string;
  /** An expression that is true if a text column's value is in the list that is the statement's `$1`. */
  isAmong(column: string): string;
  /** Creates the schema and this table if they are missing, even while another loader does the same. */
  ensureTable(table: string, definition: string): Promise<void>;
  /** Starts a transaction, which `COMMIT` or `ROLLBACK` ends. */
  begin(): Promise<void>;
  /** Starts a transaction that only reads, and sees no later change. */
  beginSnapshot(): Promise<void>;
  query(sql: string, values?: (string | string[] | null)[]): Promise<Record<string, unknown>[]>;
  /** The columns, in order, of those tables and views that exist. */
  describe(tables: string[]): Promise<Map<string, FoundColumn[]>>;
  /** Adds rows in bulk. */
  append(table: string, columns: readonly Column[], rows: Iterable<Cells>): Promise<void>;
  /** Reads a whole table, a few rows at a time. A time is in UTC, in ISO 8601 with a fraction. */
  scan(table: string, columns: readonly Column[]): AsyncIterable<Cells[]>;
  /** Describes the connection for `weir doctor`. Throws if no table could be made in the schema. */
  examine(): Promise<string>;
  close(): Promise<void>;
}

export interface OpenOptions {
  /** The folder that a relative path starts from. */
  folder: string;
  /** How long to wait for a lock that someone else holds. */
  patienceMs: number;
  signal?: AbortSignal | undefined;
}

export interface Driver<Config> {
  /** Throws, with the command that installs it, if a package that the driver needs is missing. */
  checkInstalled?(): Promise<unknown>;
  /** Whether `open` would create the database. Throws if it could not. */
  isAbsent?(config: Config, folder: string): Promise<boolean>;
  open(config: Config, options: OpenOptions): Promise<Database>;
}

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Groups the rows of a catalogue query, which has the columns `table_name`, `column_name` and perhaps `pinned`. */
export function columnsByTable(rows: readonly Record<string, unknown>[]): Map<string, FoundColumn[]> {
  const tables = new Map<string, FoundColumn[]>();
  for (const { table_name, column_name, pinned } of rows) {
    const columns = tables.get(String(table_name)) ?? [];
    tables.set(String(table_name), columns);
    columns.push({ name: String(column_name), isPinned: pinned === true });
  }
  return tables;
}
