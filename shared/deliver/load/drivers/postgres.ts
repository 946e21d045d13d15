import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { type Cells, columnsByTable, type Database, type Driver, LoadRefused, quoted } from '../database.js';
import { type Column, type ColumnType, KEY } from '../layout.js';
import { lacksTls, type Way, waysToConnect, withTlsAdvice } from './postgres-tls.js';

const CONNECT_MS = 15_000;
/** A server that has frozen keeps its connections open. Rewriting a large table is silent too, so this is long. */
const SILENCE_MS = 3_600_000;
const COPY_PIECE_CHARS = 2 ** 16;
/** Enough for most batches, whose cells are then garbage before the first wait for the server, while they are young. */
const PIECES_AHEAD = 32;

const TYPES: Record<ColumnType, string> = {
  boolean: 'boolean',
  integer: 'bigint',
  decimal: 'numeric',
  text: 'text',
  timestamp: 'timestamptz',
  json: 'jsonb',
};

/** They are all `LOCAL`, so that they work through a pooler and leave nothing behind in its connections. */
const beginning = (patienceMs: number): string => `
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL lock_timeout = ${Math.ceil(patienceMs)};
  -- A frozen loader gives up its lock.
  SET LOCAL idle_in_transaction_session_timeout = '5min';
  -- A table that has just grown has no statistics yet, and would be scanned for every batch of keys.
  SET LOCAL enable_seqscan = off;
  SET LOCAL jit = off`;

/** `information_schema` would hide the tables that this user may not read. */
const DESCRIBE = `
  SELECT c.relname AS table_name, a.attname AS column_name, EXISTS (
    SELECT FROM pg_depend d
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
      AND d.deptype = 'n' AND d.classid <> 'pg_constraint'::regclass
  ) AS pinned
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  WHERE n.nspname = $1 AND c.relname = ANY($2)
  ORDER BY a.attnum`;

const SPECIAL = /[\\\t\n\r]/;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

function copyCell(cell: string | undefined): string {
  if (cell === undefined) return '\\N';
  return SPECIAL.test(cell) ? cell.replace(/[\\\t\n\r]/g, (char) => ESCAPES[char] ?? char) : cell;
}

/** The rows in `COPY`'s text format. Small pieces let the server work while the next is made. */
function* copyText(width: number, rows: Iterable<Cells>): Iterable<Buffer> {
  let text = '';
  for (const row of rows) {
    for (let at = 0; at < width; at++) text += copyCell(row[at]) + (at + 1 < width ? '\t' : '\n');
    if (text.length < COPY_PIECE_CHARS) continue;
    yield Buffer.from(text);
    text = '';
  }
  if (text !== '') yield Buffer.from(text);
}

const UNESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function cellOfCopy(text: string): string | undefined {
  if (!text.includes('\\')) return text;
  return text === '\\N' ? undefined : text.replace(/\\(.)/g, (_, char: string) => UNESCAPES[char] ?? char);
}

/** The reverse of `copyText`. */
async function* copiedRows(pieces: AsyncIterable<string>): AsyncIterable<Cells[]> {
  let unended = '';
  for await (const piece of pieces) {
    const lines = piece.split('\n');
    lines[0] = unended + lines[0];
    unended = lines.pop() ?? '';
    if (lines.length > 0) yield lines.map((line) => line.split('\t').map(cellOfCopy));
  }
}

function asText({ name, type }: Column): string {
  if (type !== 'timestamp') return `${quoted(name)}::text`;
  return `to_char(${quoted(name)} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`;
}

const EXAMINE = `
  SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
    current_setting('transaction_read_only') = 'on' AS read_only,
    (SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE')
      FROM pg_namespace WHERE nspname = $1) AS in_schema,
    has_database_privilege(current_database(), 'CREATE') AS in_database`;

async function defaultSchema(client: pg.Client): Promise<string | null> {
  const { rows } = await client.query(
    "SELECT current_schema() AS schema, current_setting('server_encoding') AS encoding",
  );
  const [{ schema, encoding }] = rows;
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return schema;
  throw new LoadRefused(`The database's encoding is ${encoding}, which cannot hold all text. Use one in UTF8.`);
}

function databaseOn(client: pg.Client, schema: string, patienceMs: number): Database {
  // A connection that breaks between statements says why only here. The next statement then fails with that reason.
  let broken: Error | undefined;
  client.on('error', (error) => {
    broken ??= error;
  });
  const socket = client.connection.stream as Socket;
  socket.setTimeout(SILENCE_MS, () => socket.destroy(new Error('The server has not answered for an hour.')));
  const query: Database['query'] = async (sql, values) => {
    if (broken) throw broken;
    return (await client.query(sql, values)).rows;
  };
  const qualified = (table: string): string => `${quoted(schema)}.${quoted(table)}`;
  const describe: Database['describe'] = async (tables) => columnsByTable(await query(DESCRIBE, [schema, tables]));
  const begin = async (): Promise<void> => void (await query(beginning(patienceMs)));

  return {
    // A page takes a row of 8,160 bytes, with its header and its bitmap of nulls.
    limits: { decimalDigits: 16_000, rowBytes: 7_700 },
    batchChars: 2 ** 20,
    hasPrimaryKeys: true,
    forUpdate: 'FOR UPDATE',
    qualified,
    // Keys are only compared for equality, which is far quicker by bytes than by a language's rules.
    sqlType: ({ name, type }) => (name === KEY ? 'text COLLATE "C"' : TYPES[type]),
    sha256: (column) => `encode(sha256(convert_to(${column}, 'UTF8')), 'hex')`,
    isAmong: (column) => `${column} = ANY($1::text[])`,
    async ensureTable(table, definition) {
      // `IF NOT EXISTS` needs the right to create even if there is nothing to do, and two at once can collide.
      if ((await describe([table])).size > 0) return;
      await begin();
      await query("SELECT pg_advisory_xact_lock(hashtext('weir'), hashtext($1))", [schema]);
      const found = await query('SELECT FROM pg_namespace WHERE nspname = $1', [schema]);
      if (found.length === 0) await query(`CREATE SCHEMA ${quoted(schema)}`);
      await query(`CREATE TABLE IF NOT EXISTS ${qualified(table)} (${definition}); COMMIT`);
    },
    begin,
    beginSnapshot: async () =>
      void (await query(
        `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = ${Math.ceil(patienceMs)}`,
      )),
    query,
    describe,
    async append(table, columns, rows) {
      if (broken) throw broken;
      const names = columns.map(({ name }) => quoted(name)).join(', ');
      const copy = client.query(copyFrom(`COPY ${qualified(table)} (${names}) FROM STDIN`));
      await pipeline(Readable.from(copyText(columns.length, rows), { highWaterMark: PIECES_AHEAD }), copy);
    },
    scan(table, columns) {
      const copy = copyTo(`COPY (SELECT ${columns.map(asText).join(', ')} FROM ${qualified(table)}) TO STDOUT`);
      return copiedRows(client.query(copy).setEncoding('utf8'));
    },
    async examine() {
      const [{ version, read_only, in_schema, in_database } = {}] = await query(EXAMINE, [schema]);
      if (read_only) throw new LoadRefused('The connection is read-only, as that to a replica is.');
      if (!(in_schema ?? in_database)) {
        const needed = in_schema === null ? 'CREATE on the database, to make' : 'CREATE and USAGE on';
        throw new LoadRefused(`Its user needs ${needed} the schema ${schema}.`);
      }
      return `Its user may make tables in ${schema}, on PostgreSQL ${version}, ${client.ssl ? 'over' : 'without'} TLS.`;
    },
    close: () => client.end(),
  };
}

async function connect(way: Way, schema: string | undefined, patienceMs: number): Promise<Database> {
  const client = new pg.Client({
    ...way,
    fallback_application_name: 'weir',
    connectionTimeoutMillis: Math.min(CONNECT_MS, patienceMs),
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
  });
  try {
    await client.connect();
    // Until `databaseOn` listens, a broken connection is reported by the statement that it interrupts.
    client.on('error', () => {});
    const fallback = await defaultSchema(client);
    return databaseOn(client, schema ?? fallback ?? 'public', patienceMs);
  } catch (error) {
    await client.end();
    throw error;
  }
}

export const driver: Driver<{ url: string; ca?: string | undefined; schema?: string | undefined }> = {
  async open({ url, ca, schema }, { patienceMs }) {
    const [way, withoutTls] = await waysToConnect(url, ca);
    try {
      return await connect(way, schema, patienceMs);
    } catch (error) {
      if (withoutTls && lacksTls(error)) return connect(withoutTls, schema, patienceMs);
      throw withTlsAdvice(error);
    }
  },
};
