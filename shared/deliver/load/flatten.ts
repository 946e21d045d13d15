// Turns records into rows of cells, and extends the layout as new fields and types appear. It does no I/O.
import { ExactNumber, isJsonObject, type JsonObject, type JsonValue, stringifyJson } from '../../base/records/json.js';
import { claimName, snakeCase } from '../../base/sql-names.js';
import type { Row } from '../../output/read-commits.js';
import { isInt64 } from '../export/column-type.js';
import type { Cells, FoundColumn, Limits } from './database.js';
import { type Column, type ColumnType, type Layout, newChildTable, RESERVED, REST, type Table } from './layout.js';
import { digitsOf, storableJson, storableKey, storableText, timestampOf } from './values.js';

/** These bound the schema, and the loader's memory, when records use ids as field names. */
const MAX_COLUMNS = 1_000;
const MAX_TABLES = 100;
const MAX_PATH_CHARS = 1_000;

/** The most that a cell takes of its row's page, with padding. Longer text is moved out of the row. */
const CELL_BYTES = 28;
const FIXED_CELL_BYTES: Partial<Record<ColumnType, number>> = {
  boolean: 1,
  integer: 16,
  timestamp: 16,
  json: CELL_BYTES,
};

/** A row as each filled column's place and then its cell, so that a row of a wide table takes only the memory that it fills. */
type Packed = (number | string)[];

/** A node of the tree of a table's fields. `column` and `fallback` are places in the table's columns. */
interface Field {
  inner: Map<string, Field>;
  column?: number;
  fallback?: number;
  child?: Target;
}

/** A table, with what is needed to fill it. */
interface Target {
  table: Table;
  root: Field;
  names: Set<string>;
  pinned: Set<string>;
  rows: Packed[];
}

/** The row that is being filled. */
interface Draft {
  target: Target;
  cells: Packed;
  bytes: number;
  rest?: JsonObject;
}

export interface FlattenOptions {
  limits: Limits;
  /** The tables as the database has them. */
  found: ReadonlyMap<string, FoundColumn[]>;
  /** Names that no child table may take. */
  otherTables: readonly string[];
}

export interface Flattener {
  add(row: Row): void;
  /** The rows that were added since the last call, for each of the layout's tables that has any. */
  take(): (Iterable<Cells> | undefined)[];
  /** What the user should know about the values so far, each said once. */
  warnings: Set<string>;
}

function fieldAt(root: Field, path: readonly string[]): Field {
  let field = root;
  for (const name of path) {
    const next = field.inner.get(name) ?? { inner: new Map() };
    field.inner.set(name, next);
    field = next;
  }
  return field;
}

function targetOf(table: Table, found: readonly FoundColumn[] = []): Target {
  const root: Field = { inner: new Map() };
  for (const [at, { path, isFallback }] of table.columns.entries())
    if (path) fieldAt(root, path)[isFallback ? 'fallback' : 'column'] = at;
  const names = new Set([...RESERVED, ...[...table.columns, ...found].map(({ name }) => name)]);
  const pinned = new Set(found.filter(({ isPinned }) => isPinned).map(({ name }) => name));
  return { table, root, names, pinned, rows: [] };
}

const isNumber = (value: JsonValue): value is number | ExactNumber =>
  typeof value === 'number' || value instanceof ExactNumber;

function typeFor(value: JsonValue): ColumnType {
  if (typeof value === 'string') return timestampOf(value) === undefined ? 'text' : 'timestamp';
  if (typeof value === 'boolean') return 'boolean';
  if (isNumber(value)) return isInt64(String(value)) ? 'integer' : 'decimal';
  return 'json';
}

const isEmpty = (value: JsonValue): boolean =>
  Array.isArray(value) ? value.length === 0 : isJsonObject(value) && Object.keys(value).length === 0;

const isTooLong = (path: readonly string[]): boolean =>
  path.reduce((sum, { length }) => sum + length, 0) > MAX_PATH_CHARS;

const nameOf = (path: readonly string[]): string => path.map(snakeCase).join('__');

/** It empties `rows` at its end, since a stream that has read them may itself last until a full collection. */
function* unpacked(rows: Packed[], { columns }: Table): Iterable<Cells> {
  for (const row of rows) {
    const cells: Cells = new Array(columns.length);
    for (let at = 0; at < row.length; at += 2) cells[row[at] as number] = row[at + 1] as string;
    yield cells;
  }
  rows.length = 0;
}

/** Changes `layout` in place. */
export function createFlattener(layout: Layout, { limits, found, otherTables }: FlattenOptions): Flattener {
  const [own, ...children] = layout.tables;
  const main = targetOf(own, found.get(own.name));
  const targets = [main];
  const tableNames = new Set([...otherTables, ...layout.tables.map(({ name }) => name)]);
  const warnings = new Set<string>();

  function addTarget(table: Table): Target {
    const target = targetOf(table, found.get(table.name));
    fieldAt(main.root, table.path).child = target;
    targets.push(target);
    return target;
  }
  children.forEach(addTarget);

  function childTable(field: Field | undefined, path: readonly string[]): Target | undefined {
    if (field?.child || targets.length >= MAX_TABLES || isTooLong(path)) return field?.child;
    const table = newChildTable(claimName(tableNames, `${own.name}__${nameOf(path)}`), [...path]);
    layout.tables.push(table);
    return addTarget(table);
  }

  /** Gives the new column's place, or nothing if the table is full. */
  function addColumn(
    { table, root, names }: Target,
    path: readonly string[],
    value: JsonValue,
    beside?: Column,
  ): number | undefined {
    if (table.columns.length >= MAX_COLUMNS || isTooLong(path)) return undefined;
    const at = table.columns.length;
    table.columns.push(
      beside
        ? { name: claimName(names, beside.name, '__text'), type: 'text', path: [...path], isFallback: true }
        : { name: claimName(names, nameOf(path)), type: typeFor(value), path: [...path] },
    );
    fieldAt(root, path)[beside ? 'fallback' : 'column'] = at;
    return at;
  }

  /** Widens the column if the number needs that and the database allows it. */
  function numberCell({ table, pinned }: Target, column: Column, value: number | ExactNumber): string | undefined {
    const written = String(value);
    if (column.type === 'integer' && (Number.isSafeInteger(value) || isInt64(written))) {
      column.whole = Math.max(column.whole ?? 0, written.length);
      return written;
    }
    const digits = digitsOf(written, limits.decimalDigits);
    if (digits === undefined) return undefined;
    const [whole, scale] = [Math.max(column.whole ?? 0, digits.whole), Math.max(column.scale ?? 0, digits.scale)];
    if (whole + scale > limits.decimalDigits) return undefined;
    if (column.type === 'integer' && pinned.has(column.name)) {
      if (/^-?\d+\.0+$/.test(written) && digits.whole < 19) return written.slice(0, written.indexOf('.'));
      warnings.add(
        `${table.name}.${column.name} cannot widen to a decimal while a view uses it. Drop the view, and run \`weir load --reload\`.`,
      );
      return undefined;
    }
    column.type = 'decimal';
    column.whole = whole;
    column.scale = scale;
    return digits.text;
  }

  function textCell({ table }: Target, { name, type }: Column, value: JsonValue): string {
    const text = typeof value === 'string' && type === 'text' ? value : stringifyJson(value);
    const storable = type === 'text' ? storableText(text) : storableJson(value, text);
    if (storable !== text)
      warnings.add(
        `${table.name}.${name} has a value that was changed so that it can be stored, such as one with a NUL.`,
      );
    return storable;
  }

  /** Gives nothing if the value does not fit the column. */
  function cellOf(target: Target, column: Column, value: JsonValue): string | undefined {
    switch (column.type) {
      case 'text':
      case 'json':
        return textCell(target, column, value);
      case 'boolean':
        return typeof value === 'boolean' ? String(value) : undefined;
      case 'timestamp':
        return typeof value === 'string' ? timestampOf(value) : undefined;
      default:
        return isNumber(value) ? numberCell(target, column, value) : undefined;
    }
  }

  function putInRest(draft: Draft, path: readonly string[], value: JsonValue): void {
    draft.rest ??= Object.create(null) as JsonObject;
    let parent = draft.rest;
    for (const name of path.slice(0, -1)) {
      parent[name] ??= Object.create(null);
      parent = parent[name] as JsonObject;
    }
    parent[path.at(-1) ?? ''] = value;
  }

  /** Gives false if neither the table nor the row has room. */
  function putInColumn(draft: Draft, field: Field | undefined, path: readonly string[], value: JsonValue): boolean {
    if (draft.bytes > limits.rowBytes) return false;
    const { target } = draft;
    const { columns } = target.table;
    let at = field?.column ?? addColumn(target, path, value);
    if (at === undefined) return false;
    const column = columns[at] as Column;
    let cell = cellOf(target, column, value);
    if (cell === undefined) {
      at = field?.fallback ?? addColumn(target, path, value, column);
      if (at === undefined) return false;
      cell = textCell(target, columns[at] as Column, value);
    }
    draft.cells.push(at, cell);
    draft.bytes += FIXED_CELL_BYTES[(columns[at] as Column).type] ?? Math.min(CELL_BYTES, cell.length * 3 + 8);
    return true;
  }

  /** `path` is one array for the whole walk, so whatever keeps it must copy it. */
  function putFields(draft: Draft, parent: Field | undefined, path: string[], object: JsonObject): void {
    const isMain = draft.target === main;
    for (const name in object) {
      const value = object[name] ?? null;
      if (value === null || (name === '_weir' && isMain && path.length === 0)) continue;
      const field = parent?.inner.get(name);
      path.push(name);
      const isNested = layout.flatten && typeof value === 'object';
      if (isNested && isEmpty(value)) {
        // It does not tell whether the field is a column, several, or a table. So it is kept only in a JSON column.
        if (draft.target.table.columns[field?.column ?? -1]?.type === 'json') putInColumn(draft, field, path, value);
      } else if (isNested && isJsonObject(value)) putFields(draft, field, path, value);
      else {
        const child =
          isNested && isMain && Array.isArray(value) && value.every(isJsonObject) && childTable(field, path);
        if (child)
          for (const [at, item] of value.entries()) addRow(child, [...draft.cells.slice(0, 4), 2, String(at)], item);
        else if (!putInColumn(draft, field, path, value)) putInRest(draft, path, value);
      }
      path.pop();
    }
  }

  function addRow(target: Target, cells: Packed, record: JsonObject): void {
    const draft: Draft = { target, cells, bytes: (cells.length / 2) * CELL_BYTES };
    putFields(draft, target.root, [], record);
    target.rows.push(cells);
    if (draft.rest === undefined) return;
    const { columns } = target.table;
    if (!columns.some(({ name }) => name === REST)) columns.push({ name: REST, type: 'json' });
    const at = columns.findLastIndex(({ name }) => name === REST);
    cells.push(at, textCell(target, columns[at] as Column, draft.rest));
  }

  return {
    warnings,
    add(row) {
      const { key, seq, fetchedAt, url, op } = row._weir;
      // These places are those of `newLayout`. A child row begins with the first two.
      const cells = [0, storableKey(key), 1, String(seq), 2, fetchedAt];
      if (url !== null) cells.push(3, storableText(url));
      if (layout.mode === 'history') cells.push(4, op);
      addRow(main, cells, row);
    },
    take: () => targets.map(({ rows, table }) => (rows.length > 0 ? unpacked(rows.splice(0), table) : undefined)),
  };
}
