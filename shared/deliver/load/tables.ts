// The statements that make, change and empty a source's tables. Names are quoted, and values are parameters.
import { type Database, type FoundColumn, LoadRefused, quoted } from './database.js';
import { type Column, KEY, type Layout, primaryKeyOf, SEQ, type Table } from './layout.js';
import { DIGEST_MARK } from './values.js';

export type FoundTables = Map<string, FoundColumn[]>;

/** `column` is unset for a new table, and `was` for a new column. */
export interface SchemaChange {
  table: Table;
  column?: Column;
  was?: Column | undefined;
}

export function schemaChanges(db: Database, before: Layout | undefined, after: Layout): SchemaChange[] {
  return after.tables.flatMap((table, at): SchemaChange[] => {
    const old = before?.tables[at]?.columns;
    if (old === undefined) return [{ table }];
    return table.columns
      .map((column, place) => ({ table, column, was: old[place] }))
      .filter(({ column, was }) => was === undefined || db.sqlType(was) !== db.sqlType(column));
  });
}

/** A decimal column that only gains digits counts as unchanged, as it does in a database with no limit on them. */
export function refuseChanges(changes: readonly SchemaChange[], commit: number): void {
  const named = changes.flatMap(({ table, column, was }) => {
    if (column === undefined) return `the new table ${table.name}`;
    if (was === undefined) return `the new column ${table.name}.${column.name}`;
    return was.type === column.type ? [] : `${table.name}.${column.name} to become a ${column.type}`;
  });
  if (named.length === 0) return;
  const listed = named.slice(0, 5).join(', ') + (named.length > 5 ? ` and ${named.length - 5} more changes` : '');
  throw new LoadRefused(
    `Commit ${commit} needs ${listed}, and \`schemaChanges\` is \`refuse\`. To accept that, load once with \`evolve\`.`,
  );
}

function foreignTable(name: string): LoadRefused {
  return new LoadRefused(
    `There is a table or view ${name} that Weir did not make for this source, and it is left as it is. Rename it, or give the destination another \`schema\`.`,
  );
}

export async function applyChanges(db: Database, layout: Layout, changes: readonly SchemaChange[]): Promise<void> {
  const created = changes.flatMap(({ table, column }) => (column ? [] : table.name));
  const [taken] = created.length > 0 ? (await db.describe(created)).keys() : [];
  if (taken !== undefined) throw foreignTable(taken);
  const defined = (column: Column): string => `${quoted(column.name)} ${db.sqlType(column)}`;
  for (const { table, column, was } of changes) {
    const name = db.qualified(table.name);
    if (column === undefined) {
      const key = db.hasPrimaryKeys ? [`PRIMARY KEY (${primaryKeyOf(layout, table).join(', ')})`] : [];
      await db.query(`CREATE TABLE ${name} (${[...table.columns.map(defined), ...key].join(', ')})`);
    } else if (was === undefined) await db.query(`ALTER TABLE ${name} ADD COLUMN ${defined(column)}`);
    else await db.query(`ALTER TABLE ${name} ALTER COLUMN ${quoted(column.name)} TYPE ${db.sqlType(column)}`);
  }
}

/** Finds the layout's tables. One that has lost Weir's own columns was replaced by someone else's. */
export async function findTables(db: Database, layout: Layout | undefined): Promise<FoundTables> {
  const found: FoundTables = layout ? await db.describe(layout.tables.map(({ name }) => name)) : new Map();
  for (const [table, columns] of found)
    if (![KEY, SEQ].every((own) => columns.some(({ name }) => name === own))) throw foreignTable(table);
  return found;
}

/** Names the first of the layout's tables or columns that someone has dropped. */
export function firstMissing({ tables }: Layout, found: FoundTables): string | undefined {
  for (const table of tables) {
    const names = new Set(found.get(table.name)?.map(({ name }) => name));
    if (names.size === 0) return `table ${table.name}`;
    const gone = table.columns.find(({ name }) => !names.has(name));
    if (gone) return `column ${table.name}.${gone.name}`;
  }
  return undefined;
}

export async function dropTables(db: Database, found: FoundTables): Promise<void> {
  for (const name of found.keys()) await db.query(`DROP TABLE ${db.qualified(name)}`);
}

async function deleteWhere(db: Database, { tables }: Layout, condition: string, list?: string[]): Promise<void> {
  for (const { name } of tables) await db.query(`DELETE FROM ${db.qualified(name)} WHERE ${condition}`, list && [list]);
}

/** Unlike `TRUNCATE`, this lets a reader that began earlier go on seeing the old rows. */
export const deleteAll = (db: Database, layout: Layout): Promise<void> => deleteWhere(db, layout, 'true');

export const deleteKeys = (db: Database, layout: Layout, keys: string[]): Promise<void> =>
  deleteWhere(db, layout, db.isAmong(KEY), keys);

/** Deletes the rows up to `lastSeq` whose keys have these SHA-256 digests, in hex. */
export function deleteDigests(db: Database, layout: Layout, digests: string[], lastSeq: number): Promise<void> {
  const digest = `(CASE WHEN ${KEY} LIKE '%${DIGEST_MARK}${'_'.repeat(64)}' THEN right(${KEY}, 64) END)`;
  const isErased = `${db.isAmong(db.sha256(KEY))} OR ${db.isAmong(digest)}`;
  return deleteWhere(db, layout, `${SEQ} <= ${lastSeq} AND (${isErased})`, digests);
}

export function deleteSeqs(db: Database, layout: Layout, seqs: readonly number[]): Promise<void> {
  return deleteWhere(db, layout, db.isAmong(`CAST(${SEQ} AS text)`), seqs.map(String));
}
