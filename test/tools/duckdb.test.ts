// DuckDB as a reader that shares no code with Weir.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, onTestFinished, test } from 'vitest';
import { LATEST_COLUMNS, latestSql } from '../../infra/constructs/athena.js';
import { exportRows } from '../../shared/deliver/export/export-rows.js';
import { commit, FETCHED_AT, keyed } from '../support/sealed.js';
import { embeddedStore, scratchFolder } from '../support/stores.js';
import { memoryStore } from '../support/upkeep.js';

async function duckdb(folder = scratchFolder()) {
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    file_search_path: folder,
  });
  const connection = await instance.connect();
  onTestFinished(() => {
    connection.closeSync();
    instance.closeSync();
  });
  return async (sql: string) => (await connection.runAndReadAll(sql)).getRowsJS();
}

async function parquetOf(records: string[]) {
  const [store, folder] = [memoryStore(), scratchFolder()];
  await commit(
    store,
    records.map((json, at) => [at + 1, json]),
    { rows: 100_000 },
  );
  await exportRows(store, 's', { format: 'parquet', out: join(folder, 's.parquet') });
  return duckdb(folder);
}

test('each Parquet column has its type, and each value its digits', async () => {
  const columns = [
    ['id', 'BIGINT', '9007199254740993', '-9223372036854775808', ['9007199254740993', '-9223372036854775808']],
    ['price', 'DOUBLE', '2', '1.50', ['2.0', '1.5']],
    ['wide', 'DECIMAL(38,2)', '-12345678901234567890.25', '3', ['-12345678901234567890.25', '3.00']],
    ['huge', 'VARCHAR', '1e999', '1', ['1e999', '1']],
    ['ok', 'BOOLEAN', 'true', 'null', ['true', null]],
    ['a.b c', 'VARCHAR', '"日本 🙂"', '""', ['日本 🙂', '']],
    ['changed', 'VARCHAR', '1.0', '"one"', ['1.0', 'one']],
    ['tags', 'VARCHAR[]', '["a",null]', '[]', ['[a, NULL]', '[]']],
    ['TAGS', 'BIGINT[]', 'null', '[1,2]', [null, '[1, 2]']],
    ['nested', 'JSON', '{"n":12345678901234567890}', '"text"', ['{"n":12345678901234567890}', '"text"']],
    ['never', 'VARCHAR', 'null', 'null', [null, null]],
  ] as const;
  const query = await parquetOf([2, 3].map((at) => `{${columns.map((column) => `"${column[0]}":${column[at]}`)}}`));
  const described = await query("DESCRIBE FROM 's.parquet'");
  const rows = await query("SELECT COLUMNS(*)::VARCHAR FROM 's.parquet'");
  expect(columns.map((_, at) => [...described[at].slice(0, 2), rows.map((row) => row[at])])).toEqual(
    columns.map(([name, type, , , values]) => [name.replace('TAGS', 'TAGS_2'), type, values]),
  );
  expect(await query("SELECT _weir_seq, _weir_fetchedAt FROM 's.parquet' WHERE wide < 0 AND id > 0")).toEqual([
    [1n, new Date(FETCHED_AT)],
  ]);
});

test('a field that appears, or changes type, in the last of several row groups is kept', async () => {
  const records = Array.from({ length: 50_001 }, (_, n) => `{"n":${n},"v":1}`);
  const query = await parquetOf([...records, '{"v":0.5,"late":["x"]}']);
  expect(await query("SELECT num_row_groups FROM parquet_file_metadata('s.parquet')")).toEqual([[2n]]);
  expect(await query("SELECT count(*), sum(n), sum(v), max(late) FROM 's.parquet'")).toEqual([
    [50_002n, 1_250_025_000n, 50_001.5, ['x']],
  ]);
});

test('a Parquet file of no rows can be read', async () => {
  expect(await (await parquetOf([]))("SELECT count(_weir_key) FROM 's.parquet'")).toEqual([[0n]]);
});

/** Shards in two kinds of folder, with and without gzip. The live rows are A1 at 8.5 and C3 at 30. */
async function shop() {
  const folder = scratchFolder();
  const store = embeddedStore(join(folder, '.weir'));
  const first = ['{"sku":"A1","price":10}', '{"sku":"B2","price":20}', '{"sku":"C3","price":30,"dt":"own"}'];
  await commit(store, keyed(...first), {}, 'dt=2026-12-24');
  await commit(store, keyed('{"sku":"A1","price":8.5,"late":true}'), { compression: 'none' }, 'dt=2026-12-25/hour=02');
  await commit(store, [[2, null]]);
  return duckdb(folder);
}

test("the manual's SQL runs over the shards as they lie", async () => {
  const query = await shop();
  const manual = readFileSync('docs/querying.md', 'utf8');
  const section = manual.slice(manual.indexOf('## DuckDB'), manual.indexOf('## Athena'));
  const results = [];
  for (const [, sql] of section.matchAll(/```sql\n(.*?)```/gs))
    results.push(await query(sql.replaceAll('/products/', '/s/')));
  expect(results).toEqual([
    [
      ['A1', 8.5],
      ['C3', 30],
    ],
    [
      ['insert', 10],
      ['update', 8.5],
    ],
  ]);
  expect(await query('SELECT late, dt FROM latest ORDER BY sku')).toEqual([
    [true, null],
    [null, 'own'],
  ]);
});

test("Athena's view gives the latest rows, as far as DuckDB can stand in for Athena", async () => {
  const query = await shop();
  await query(`
    CREATE MACRO json_extract_scalar(record, path) AS json_extract_string(record, path);
    CREATE SCHEMA lake;
    CREATE VIEW lake.s_all AS SELECT json::VARCHAR AS record
      FROM read_ndjson_objects('.weir/data/s/**/*.jsonl*', hive_partitioning = false);
    CREATE VIEW s_latest AS ${latestSql('lake', 's')}`);
  const declared = LATEST_COLUMNS.map(({ name, type }) => [name, type.toUpperCase()]);
  expect((await query('DESCRIBE s_latest')).map((column) => column.slice(0, 2))).toEqual(declared);
  expect(await query("SELECT key, seq, fetched_at, record ->> 'price' FROM s_latest ORDER BY key")).toEqual([
    ['1', 4n, FETCHED_AT, '8.5'],
    ['3', 3n, FETCHED_AT, '30'],
  ]);
});
