// Which field of a source is in which column. It is stored in the destination, beside the position, so that a field
// keeps its column from load to load. Tables and columns are only ever added at the end.
import { tableNameOf } from '../../base/sql-names.js';
import type { DestinationOutline } from '../../config/destinations.js';

export type ColumnType = 'boolean' | 'integer' | 'decimal' | 'text' | 'timestamp' | 'json';

export interface Column {
  name: string;
  type: ColumnType;
  /** The field that it holds. Weir's own columns have none. */
  path?: string[];
  /** It holds those values of the field that do not fit the field's first column. */
  isFallback?: true;
  /** The most digits that a number in it has before, and after, the point. */
  whole?: number;
  scale?: number;
}

export interface Table {
  name: string;
  /** The list whose items are the rows of a child table. It is empty for the source's own table. */
  path: string[];
  columns: Column[];
}

export interface Layout extends Pick<DestinationOutline, 'mode' | 'flatten'> {
  /** The source's own table, and then its child tables. */
  tables: [Table, ...Table[]];
  /** The newest commit when the first rows were loaded, and its run. `schemaChanges: refuse` applies after both. */
  firstLoad?: { commit: number; run: string } | undefined;
}

export const KEY = '_weir_key';
export const SEQ = '_weir_seq';
export const OP = '_weir_op';
const INDEX = '_weir_index';
const FETCHED_AT = '_weir_fetched_at';
const URL = '_weir_url';
/** Holds, as one JSON object, the fields for which a table or a row has no room. */
export const REST = '_weir_rest';

/** Names that no field gets: Weir's own, and PostgreSQL's system columns. */
export const RESERVED = [
  KEY,
  SEQ,
  OP,
  INDEX,
  FETCHED_AT,
  URL,
  REST,
  'tableoid',
  'xmin',
  'cmin',
  'xmax',
  'cmax',
  'ctid',
];

const identity = (): Column[] => [
  { name: KEY, type: 'text' },
  { name: SEQ, type: 'integer' },
];

export function newLayout(source: string, { mode, flatten }: Pick<Layout, 'mode' | 'flatten'>): Layout {
  const columns: Column[] = [...identity(), { name: FETCHED_AT, type: 'timestamp' }, { name: URL, type: 'text' }];
  if (mode === 'history') columns.push({ name: OP, type: 'text' });
  return { mode, flatten, tables: [{ name: tableNameOf(source), path: [], columns }] };
}

export function newChildTable(name: string, path: string[]): Table {
  return { name, path, columns: [...identity(), { name: INDEX, type: 'integer' }] };
}

export function primaryKeyOf({ mode }: Layout, { path }: Table): string[] {
  return [mode === 'latest' ? KEY : SEQ, ...(path.length > 0 ? [INDEX] : [])];
}
