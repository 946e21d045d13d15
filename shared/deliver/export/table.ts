// Rows as a table. A field may first appear, or change its type, in the last row, so all are read twice.
import { WeirError } from '../../base/errors.js';
import { type JsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import type { RowFacts } from '../../output/shard-file.js';
import type { Snapshot } from '../../output/snapshot.js';
import { type ColumnType, nothingSeen, type Seen, see, typeOf } from './column-type.js';

export interface Column {
  name: string;
  type: ColumnType;
}

export interface TableRow {
  /** One for each column. A field that the row lacks is `null`. */
  cells: JsonValue[];
  /** The length of its line, as a measure of the memory that it takes. */
  size: number;
}

export interface Table {
  name: string;
  columns: Column[];
  rowCount: number;
  /** The rows in batches. Each batch is parsed only while it is iterated. */
  rows(): AsyncIterable<Iterable<TableRow>>;
}

export interface WriteOptions {
  /** In CSV, leaves text that a spreadsheet would run as it is. */
  raw?: boolean | undefined;
}

/** A format: it writes the table to a file that is there and empty. */
export type WriteTable = (table: Table, path: string, options: WriteOptions) => Promise<void>;

/** SQLite takes 2,000 columns. The limit also bounds memory when records use ids as field names. */
export const MAX_FIELDS = 1_990;
export const REST_COLUMN = '_weir_rest';

const FACTS = Object.entries({
  key: 'text',
  op: 'text',
  seq: 'integer',
  hash: 'text',
  url: 'text',
  run: 'text',
  fetchedAt: 'time',
} as const satisfies Record<keyof RowFacts, ColumnType['kind']>);

interface Survey {
  fields: Map<string, Seen>;
  hasRest: boolean;
  rowCount: number;
}

async function survey(snapshot: Snapshot): Promise<Survey> {
  const found: Survey = { fields: new Map(), hasRest: false, rowCount: 0 };
  const { fields } = found;
  for await (const lines of snapshot()) {
    found.rowCount += lines.length;
    for (const line of lines) {
      const row = parseJson(line) as JsonObject;
      for (const field in row) {
        if (field === '_weir') continue;
        if (fields.size < MAX_FIELDS && !fields.has(field)) fields.set(field, nothingSeen());
        const seen = fields.get(field);
        if (seen) see(seen, row[field] ?? null);
        else found.hasRest = true;
      }
    }
  }
  return found;
}

/** Databases ignore the case of a name. A field whose name is free keeps it, and the others get a number. */
function columnNames(fields: readonly string[], reserved: readonly string[]): string[] {
  const taken = new Set(reserved.map((name) => name.toLowerCase()));
  const claim = (name: string): boolean => taken.size < taken.add(name.toLowerCase()).size;
  const wanted = fields.map((field) => field.replace(/[\p{Cc}\p{Cs}]/gu, '_') || '_');
  const isKept = wanted.map((name, at) => name === fields[at] && claim(name));
  return wanted.map((name, at) => {
    if (isKept[at] || claim(name)) return name;
    let number = 2;
    while (!claim(`${name}_${number}`)) number++;
    return `${name}_${number}`;
  });
}

/** The record's fields in the order of their first appearance, then those of `_weir`. */
export async function tableOf(name: string, snapshot: Snapshot): Promise<Table> {
  const { fields, hasRest, rowCount } = await survey(snapshot);
  const own: Column[] = FACTS.map(([fact, kind]) => ({ name: `_weir_${fact}`, type: { kind } }));
  if (hasRest) own.push({ name: REST_COLUMN, type: { kind: 'json' } });
  const names = columnNames([...fields.keys()], [REST_COLUMN, ...own.map((column) => column.name)]);
  const columns = [...[...fields.values()].map((seen, at) => ({ name: names[at] ?? '', type: typeOf(seen) })), ...own];
  const places = new Map([...fields.keys()].map((field, at) => [field, at]));

  function* parseRows(lines: readonly string[]): Iterable<TableRow> {
    for (const line of lines) {
      const row = parseJson(line) as JsonObject;
      const cells = new Array<JsonValue>(fields.size).fill(null);
      const rest: [string, JsonValue][] = [];
      for (const field in row) {
        const place = places.get(field);
        if (place !== undefined) cells[place] = row[field] ?? null;
        else if (field !== '_weir') rest.push([field, row[field] ?? null]);
      }
      for (const [fact] of FACTS) cells.push((row._weir as JsonObject)[fact] ?? null);
      if (hasRest) cells.push(rest.length > 0 ? Object.fromEntries(rest) : null);
      yield { cells, size: line.length };
    }
  }

  async function* rows(): AsyncIterable<Iterable<TableRow>> {
    let count = 0;
    for await (const lines of snapshot()) {
      count += lines.length;
      yield parseRows(lines);
    }
    if (count !== rowCount) throw new WeirError(`Rows of ${name} were removed while it was exported. Try again.`);
  }

  return { name, columns, rowCount, rows };
}
