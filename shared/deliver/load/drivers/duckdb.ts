import { existsSync } from 'node:fs';
import { mkdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DuckDBInstance } from '@duckdb/node-api';
import { codeOf, messageOf, UsageError } from '../../../base/errors.js';
import { requireWritable } from '../../../base/writable.js';
import { columnsByTable, type Database, type Driver, LoadRefused, type OpenOptions, quoted } from '../database.js';
import type { Column, ColumnType } from '../layout.js';

type DuckDb = typeof import('@duckdb/node-api');

/** It is an optional peer. A name in a variable keeps it out of bundles. */
const PACKAGE = '@duckdb/node-api';
const DECIMAL_DIGITS = 38;
const LOCK_POLL_MS = 200;
/** A file is mostly held by a person's own shell, which no wait would outlast. */
const LOCK_WAIT_MS = 10_000;

/** By default DuckDB takes most of the machine's memory, and downloads extensions. */
const SETTINGS = { memory_limit: '1GB', threads: '2', autoinstall_known_extensions: 'false' };

const TYPES: Record<Exclude<ColumnType, 'decimal'>, string> = {
  boolean: 'BOOLEAN',
  integer: 'BIGINT',
  text: 'VARCHAR',
  timestamp: 'TIMESTAMPTZ',
  json: 'JSON',
};

const DESCRIBE = `
  SELECT lower(table_name) AS table_name, lower(column_name) AS column_name FROM duckdb_columns()
  WHERE database_name = current_database() AND lower(schema_name) = $2 AND list_contains($1, lower(table_name))
  ORDER BY column_index`;

function asText({ name, type }: Column): string {
  if (type !== 'timestamp') return `CAST(${quoted(name)} AS VARCHAR)`;
  return `strftime(make_timestamp(epoch_us(${quoted(name)})), '%Y-%m-%dT%H:%M:%S.%fZ')`;
}

/** DuckDB's lock on a file keeps out only other processes. A second instance in this one would corrupt the file. */
const openFiles = new Map<string, Promise<void>>();

async function takeTurn(file: string): Promise<() => void> {
  while (openFiles.has(file)) await openFiles.get(file);
  let wake = (): void => {};
  openFiles.set(file, new Promise((resolve) => (wake = resolve)));
  return () => {
    openFiles.delete(file);
    wake();
  };
}

async function importDuckDb(): Promise<DuckDb> {
  try {
    return await import(PACKAGE);
  } catch (error) {
    if (codeOf(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new UsageError(`A DuckDB destination needs a package that is not installed. Run \`npm install ${PACKAGE}\`.`);
  }
}

async function openFile(duckDb: DuckDb, file: string, { patienceMs, signal }: OpenOptions): Promise<DuckDBInstance> {
  const giveUpAt = performance.now() + Math.min(patienceMs, LOCK_WAIT_MS);
  for (;;) {
    try {
      return await duckDb.DuckDBInstance.create(file, SETTINGS);
    } catch (error) {
      if (!/Could not set lock|used by another process/.test(messageOf(error))) throw error;
      if (performance.now() > giveUpAt || signal?.aborted)
        throw new LoadRefused(`Another process has ${file} open. Close it there, and load again.`, { cause: error });
      await sleep(LOCK_POLL_MS);
    }
  }
}

async function databaseOn(
  duckDb: DuckDb,
  instance: DuckDBInstance,
  schema: string,
  release: () => void,
): Promise<Database> {
  const connection = await instance.connect();
  const query: Database['query'] = async (sql, values = []) => {
    const types = values.map((value) => (Array.isArray(value) ? duckDb.LIST(duckDb.VARCHAR) : duckDb.VARCHAR));
    const bound = values.map((value) => (Array.isArray(value) ? duckDb.listValue(value) : value));
    return (await connection.runAndReadAll(sql, bound, types)).getRowObjectsJson();
  };
  // Without the catalogue, a schema that has the file's name would be ambiguous.
  const catalog = String((await query('SELECT current_database() AS name'))[0]?.name);
  const inSchema = `${quoted(catalog)}.${quoted(schema)}`;
  const qualified = (table: string): string => `${inSchema}.${quoted(table)}`;
  const describe: Database['describe'] = async (tables) => columnsByTable(await query(DESCRIBE, [tables, schema]));

  return {
    limits: { decimalDigits: DECIMAL_DIGITS, rowBytes: Number.POSITIVE_INFINITY },
    batchChars: 4 * 2 ** 20,
    hasPrimaryKeys: false,
    forUpdate: '',
    qualified,
    sqlType: ({ type, scale = 0 }) => (type === 'decimal' ? `DECIMAL(${DECIMAL_DIGITS}, ${scale})` : TYPES[type]),
    sha256: (column) => `sha256(${column})`,
    isAmong: (column) => `${column} IN (SELECT unnest($1))`,
    async ensureTable(table, definition) {
      await query(`CREATE SCHEMA IF NOT EXISTS ${inSchema}`);
      await query(`CREATE TABLE IF NOT EXISTS ${qualified(table)} (${definition})`);
    },
    begin: async () => void (await query('BEGIN')),
    beginSnapshot: async () => void (await query('BEGIN')),
    query,
    describe,
    async append(table, columns, rows) {
      // The appender fills every column in the table's order, and the user may have added some.
      const places = new Map(columns.map(({ name }, at) => [name, at]));
      const order = ((await describe([table])).get(table) ?? []).map(({ name }) => places.get(name));
      const appender = await connection.createAppender(table, schema, catalog);
      try {
        for (const row of rows) {
          for (const at of order) {
            const cell = at === undefined ? undefined : row[at];
            if (cell !== undefined) appender.appendVarchar(cell);
            else if (at === undefined) appender.appendDefault();
            else appender.appendNull();
          }
          appender.endRow();
        }
        appender.flushSync();
      } finally {
        // After an error, closing would write what is left.
        appender.clear();
        appender.closeSync();
      }
    },
    async *scan(table, columns) {
      const result = await connection.stream(`SELECT ${columns.map(asText).join(', ')} FROM ${qualified(table)}`);
      for await (const rows of result.yieldRows())
        yield rows.map((row) => row.map((cell) => (cell === null ? undefined : String(cell))));
    },
    examine: async () => `It opens for writing, with DuckDB ${duckDb.version()}.`,
    async close() {
      try {
        connection.closeSync();
        instance.closeSync();
      } finally {
        release();
      }
    },
  };
}

export const driver: Driver<{ path: string; schema?: string | undefined }> = {
  checkInstalled: importDuckDb,
  async isAbsent({ path }, folder) {
    const file = resolve(folder, path);
    if (existsSync(file)) return false;
    await requireWritable(dirname(file));
    return true;
  },
  async open({ path, schema = 'main' }, options) {
    const duckDb = await importDuckDb();
    const given = resolve(options.folder, path);
    await mkdir(dirname(given), { recursive: true });
    const file = join(await realpath(dirname(given)), basename(given));
    const release = await takeTurn(file);
    let instance: DuckDBInstance | undefined;
    try {
      instance = await openFile(duckDb, file, options);
      return await databaseOn(duckDb, instance, schema, release);
    } catch (error) {
      instance?.closeSync();
      release();
      throw error;
    }
  },
};
