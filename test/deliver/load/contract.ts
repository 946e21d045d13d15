// What every kind of destination must do. Each test has a store and a database of its own.

import { expect, test } from 'vitest';
import type { DestinationConfig } from '../../../shared/config/destinations.js';
import { type LoadOptions, loadDestination } from '../../../shared/deliver/load/load.js';
import { driverOf } from '../../../shared/deliver/load/registry.js';
import { verifyTables } from '../../../shared/deliver/verify/verify-tables.js';
import { lastCommit } from '../../../shared/output/shard-index.js';
import { compact } from '../../../shared/output/upkeep/compact.js';
import { erase } from '../../../shared/output/upkeep/erase.js';
import { applyRetention } from '../../../shared/output/upkeep/retention.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { type Change, commit } from '../../support/sealed.js';
import { embeddedStore } from '../../support/stores.js';

export type Place = { type: 'postgres'; url: string; ca?: string | undefined } | { type: 'duckdb'; path: string };
type Settings = Partial<Pick<DestinationConfig, 'mode' | 'flatten' | 'schemaChanges'>>;

const OPEN = { folder: '.', patienceMs: 60_000 };
const range = (count: number, from = 1) => Array.from({ length: count }, (_, at) => from + at);
export const order = (id: number | string, more = {}): Change => [
  id,
  JSON.stringify({ id, lines: [{ sku: 'a' }, { sku: 'b' }], ...more }),
];

/** The source `s`, and the destination `d` that loads it into the schema `raw`. */
export function loading(place: Place, settings: Settings = {}, store: Store = embeddedStore()) {
  const destination: DestinationConfig = {
    ...{ name: 'd', sources: ['s'], schema: 'raw', mode: 'latest', flatten: true, schemaChanges: 'evolve' },
    ...place,
    ...settings,
  };
  const seal = (...changes: Change[]) => commit(store, changes, { rows: 100_000 });
  async function load(options: Partial<LoadOptions> = {}, from = store) {
    const [result] = await loadDestination(from, destination, { ...OPEN, redactor: { text: String }, ...options });
    return result;
  }
  const verify = () => verifyTables(store, destination, 's', { ...OPEN, redactor: { text: String } });
  async function loads(...changes: Change[]) {
    await seal(...changes);
    const result = await load();
    expect([result?.status, result?.error]).toEqual(['loaded', undefined]);
    expect(await verify()).toMatchObject({ status: 'same', messages: [] });
    return result;
  }
  /** Runs the statements, and gives the last one's rows as lists of text. */
  async function sql(...statements: string[]) {
    const db = await (await driverOf(destination)).open(destination, OPEN);
    try {
      let rows: Record<string, unknown>[] = [];
      for (const statement of statements) rows = await db.query(statement);
      return rows.map((row) => Object.values(row).map((value) => (value === null ? null : String(value))));
    } finally {
      await db.close();
    }
  }
  function select(columns: string, table = 's') {
    const cells = columns.split(', ').map((column, at) => `CAST(${column} AS text) AS c${at}`);
    return sql(`SELECT ${cells} FROM raw.${table} ORDER BY _weir_seq${table === 's' ? '' : ', _weir_index'}`);
  }
  const keys = async (table = 's') => (await select('_weir_key', table)).join(' ');
  async function types(table = 's') {
    const found = await sql(`SELECT column_name, lower(data_type) AS type FROM information_schema.columns
      WHERE table_name = '${table}' AND column_name NOT LIKE '!_weir%' ESCAPE '!'`);
    const kindOf = (type: string) =>
      type
        .replace(/^(numeric|decimal).*/, 'decimal')
        .replace('varchar', 'text')
        .replace('jsonb', 'json')
        .replace(/ .*/, '');
    return Object.fromEntries(found.map(([name, type]) => [name, kindOf(String(type))]));
  }
  return { store, destination, seal, load, loads, verify, sql, select, keys, types };
}

export function destinationContract(newPlace: () => Promise<Place>) {
  const fresh = async (settings?: Settings) => loading(await newPlace(), settings);

  test('`verify` names each kind of difference, and takes a table that is only behind for whole', async () => {
    const { store, seal, load, loads, verify, sql } = await fresh();
    expect(await verify()).toMatchObject({ status: 'same', rows: 0 });
    await loads(...range(5).map((id) => order(id, { at: '2026-01-01T00:00:10+01:00', note: 'a\tb\\N' })));
    await loads(order(5, { total: 1.5 }));
    await seal(order(1, { total: 2 }));
    expect(await verify()).toMatchObject({ status: 'same', commit: 2, rows: 15, rowsBehind: 1 });
    await sql(
      "DELETE FROM raw.s__lines WHERE _weir_key = '1'",
      "UPDATE raw.s SET \"at\" = '2025-12-31T23:00:01Z' WHERE _weir_key = '2'",
      "UPDATE raw.s SET note = NULL WHERE _weir_key = '3'",
      "INSERT INTO raw.s (_weir_key, _weir_seq) VALUES ('stray', 2)",
      "UPDATE raw.s SET _weir_seq = 5 WHERE _weir_key = '5'",
    );
    expect((await verify()).messages).toEqual([
      'The table s has 2 rows with other values than the shards, as for the key "2".',
      'The table s lacks 1 row of the shards, as for the key "5".',
      'The table s has 1 row that the shards have since replaced or deleted, as for the key "5".',
      'The table s has 1 row that the shards lack, as for the key "stray".',
      'The table s__lines lacks 2 rows of the shards, as for the key "1".',
    ]);
    await load({ reload: true });
    await erase(store, 's', ['2']);
    expect(await verify()).toMatchObject({ status: 'unchecked', messages: [expect.stringContaining('erasure')] });
    await load();
    expect(await verify()).toMatchObject({ status: 'same', rows: 12 });
  });

  test('`latest` has one row for each live key, and child rows follow their parent', async () => {
    const { seal, load, loads, select } = await fresh();
    await loads(order(1), order(2, { coupon: 'X' }), order(3), order(4));
    await seal(order(2, { lines: [{ sku: 'c' }] }), [3, null], [4, null], order(5));
    await seal(order(3, { lines: [] }), [5, null]);
    expect(await load()).toMatchObject({ status: 'loaded', rows: 6, commit: 3 });
    expect(await select('_weir_key, coupon')).toEqual([
      ['1', null],
      ['2', null],
      ['3', null],
    ]);
    expect((await select('_weir_key, _weir_index, sku', 's__lines')).join(' ')).toBe('1,0,a 1,1,b 2,0,c');
    expect(await load()).toMatchObject({ status: 'loaded', rows: 0, commit: 3 });
  });

  test('`history` has every row, and without `flatten` nested values are JSON', async () => {
    const { loads, select, types } = await fresh({ mode: 'history', flatten: false });
    await loads(order(1, { to: {} }));
    await loads(order(1, { to: { city: 'Bern' } }));
    await loads([1, null]);
    expect((await select(`_weir_seq, _weir_op, ("to"->>'city')`)).join(' ')).toBe('1,insert, 2,update,Bern 3,delete,');
    expect(await types()).toEqual({ id: 'bigint', lines: 'json', to: 'json' });
  });

  test('a first value sets a type, numbers widen with every digit, and a misfit goes beside its column', async () => {
    const { loads, select, types } = await fresh();
    await loads([
      1,
      '{"n":9223372036854775807,"at":"2026-03-01T12:00:00.123456789+0200","ok":true,"day":"2026-03-01","no":null,"a":{"bC":[1]}}',
    ]);
    expect(await types()).toEqual({ n: 'bigint', at: 'timestamp', ok: 'boolean', day: 'text', a__b_c: 'json' });
    await loads(
      [2, '{"n":1.5e-7,"at":"2026-02-30T00:00:00Z","ok":0,"day":7}'],
      [3, '{"n":1e99999999}'],
      [4, '{"n":-2E3}'],
    );
    await loads([5, '{"n":0.1234567890123456789}']);
    const trimmed = `regexp_replace(CAST(n AS text),'\\.0+$|(\\.\\d*[1-9])0+$','\\1')`;
    expect(await select(`${trimmed}, n__text, at__text, ok__text, "day"`)).toEqual([
      ['9223372036854775807', null, null, null, '2026-03-01'],
      ['0.00000015', null, '2026-02-30T00:00:00Z', '0', '7'],
      [null, '1e99999999', null, null, null],
      ['-2000', null, null, null, null],
      ['0.1234567890123456789', null, null, null, null],
    ]);
    expect((await select(`"at" = '2026-03-01 10:00:00.123456+00'`))[0]).toEqual(['true']);
  });

  test('no name, key or value can fail a load or reach a statement', async () => {
    const { loads, select, sql, types, store } = await fresh();
    const text = "'); DROP TABLE s; -- \\N\t\r\n\\.\n$1 é😀";
    const long = range(3_000)
      .map((n) => (n * 7919).toString(36))
      .join('');
    const record = {
      [text]: text,
      xmin: 1,
      _weir_key: 'own',
      '': 1,
      nul: 'a\0b\ud800',
      json: ['\0', { '\udc00': 1 }],
      ['__proto__']: 2,
    };
    const keys = ['a\0', 'a\ud800', 'a\ud801', long, `${long}x`, '{"a,b"}\\', 'NULL'];
    const result = await loads(
      [text, JSON.stringify(record)],
      ['vast', '{"json":[1e999999]}'],
      ...keys.map((key) => order(key, { id: 1 })),
    );
    expect(result?.warnings).toEqual([
      expect.stringContaining('s.nul has a value'),
      expect.stringContaining('s.json has'),
    ]);
    expect(Object.keys(await types())).toEqual(expect.arrayContaining(['xmin_2', '_', '__proto__']));
    expect(await select('drop_table_s_n_1_é, _weir_key_2, nul')).toContainEqual([text, 'own', 'a\uFFFDb\uFFFD']);
    await loads(...keys.map((key) => order(key, { id: 2 })));
    await erase(store, 's', [long, 'a\0']);
    await loads();
    expect(await sql('SELECT id, count(*) AS n FROM raw.s WHERE id > 0 GROUP BY id')).toEqual([['2', '5']]);
  });

  test('the fields of a very wide record that get no cell are in `_weir_rest`', async () => {
    const { loads, sql } = await fresh();
    const record = Object.fromEntries(range(2_000).map((n) => [`f${n}`, n % 2 ? n : `a text of 23 bytes ${n}`]));
    await loads([1, JSON.stringify(record)]);
    const [[row] = []] = await sql('SELECT CAST(to_json(s) AS text) FROM raw.s s');
    const { _weir_rest, ...cells } = JSON.parse(String(row));
    expect(Object.keys(cells).length).toBeGreaterThan(250);
    expect({ ...cells, ..._weir_rest }).toMatchObject(record);
  });

  test('a commit of several batches may change the schema in its last row', async () => {
    const { loads, sql } = await fresh();
    await loads([1, '{"n":0}']);
    await loads(...range(5_001).map((id): Change => [id, '{"n":1}']), ['z', '{"n":0.5,"lines":[{"sku":"a"}]}']);
    const totals = 'SELECT count(*) AS a, sum(n) = 5001.5 AS b, (SELECT count(*) FROM raw.s__lines) AS c FROM raw.s';
    expect(await sql(totals)).toEqual([['5002', 'true', '1']]);
  });

  test('`refuse` loads up to the commit that would change the schema', async () => {
    const { store, seal, load, loads, keys } = await fresh({ schemaChanges: 'refuse' });
    await loads(order(1, { price: 1.5 }));
    await commit(store, [order(2, { price: 1.25 })], {}, undefined, 'later');
    await commit(store, [order(3, { note: 'new' })], {}, undefined, 'later');
    await seal(order(4));
    expect(await load()).toMatchObject({
      status: 'refused',
      commit: 2,
      error: expect.stringContaining('new column s.note'),
    });
    expect(await keys()).toBe('1 2');
    expect(await load({ reload: true })).toMatchObject({ status: 'loaded', rows: 4 });
  });

  test("someone else's table is refused and left alone, and a column of theirs is kept", async () => {
    const { seal, load, loads, sql, select } = await fresh();
    await sql('CREATE SCHEMA raw', 'CREATE TABLE raw.s__lines (mine integer)', 'INSERT INTO raw.s__lines VALUES (7)');
    await seal(order(1));
    for (const reload of [false, true])
      expect(await load({ reload })).toMatchObject({
        status: 'refused',
        error: expect.stringContaining('s__lines that Weir did not make'),
      });
    expect(await sql('SELECT * FROM raw.s__lines')).toEqual([['7']]);
    await sql('DROP TABLE raw.s__lines');
    await loads();
    await sql("ALTER TABLE raw.s ADD COLUMN note text DEFAULT 'mine'");
    await loads(order(2, { note: 'theirs' }));
    expect(await select('note, note_2')).toEqual([
      ['mine', null],
      ['mine', 'theirs'],
    ]);
    await sql('DROP TABLE raw.s');
    expect((await load())?.error).toMatch(/table s is gone.*--reload/);
    await sql('CREATE TABLE raw.s (mine integer)');
    expect((await load({ reload: true }))?.error).toMatch(/s that Weir did not make/);
  });

  test('a load that fails within a commit leaves none of it, and two loaders at once repeat nothing', async () => {
    const { store, load, loads, keys } = await fresh({ mode: 'history' });
    await loads(order(1));
    await commit(store, [order(2), order(3)], { rows: 100 });
    let reads = 0;
    const scan: Store['table']['scan'] = (...args) => {
      // The third look at the log is the last step before the position moves.
      if (args[1]?.descending && ++reads === 3) throw new Error('no store');
      return store.table.scan(...args);
    };
    const table = Object.assign(Object.create(store.table), { scan });
    expect(await load({}, { ...store, table })).toMatchObject({ status: 'failed', error: 'no store' });
    expect(await keys()).toBe('1');
    const both = await Promise.all([load(), load()]);
    expect(both.map((result) => `${result?.status} ${result?.rows}`).sort()).toEqual(['loaded 0', 'loaded 2']);
    expect([await keys(), await keys('s__lines')]).toEqual(['1 2 3', '1 1 2 2 3 3']);
  });

  test('it keeps up with `compact` and `erase`, and says what retention took', async () => {
    const { store, seal, load, loads, keys } = await fresh({ mode: 'history' });
    await loads(order(1), order(2));
    await seal(order(3));
    await seal(order(2), order(4));
    await compact(store, 's');
    await erase(store, 's', ['2']);
    await loads(order(5));
    expect(await keys()).toBe('1 3 4 5');
    await seal(order(6), order(7));
    await applyRetention(store, 's', { shards: -1 });
    await erase(store, 's', ['3']);
    expect(await loads(order(8))).toMatchObject({ rows: 1, expired: 2 });
    expect([await keys(), await keys('s__lines')]).toEqual(['1 4 5 8', '1 1 4 4 5 5 8 8']);
    expect(await load()).toMatchObject({ expired: 0 });
    expect((await load({ reload: true }))?.error).toMatch(/a reload would lose them/);
  });

  test('`erase` takes a row under a former key that another record has had too', async () => {
    const { store, loads, select } = await fresh({ mode: 'history' });
    await loads(['old', '{"id":"a"}']);
    await loads(['old', '{"id":"b"}']);
    await loads(['old', null], ['a', '{"id":"a"}'], ['b', '{"id":"b"}']);
    await erase(store, 's', ['a'], { key: ['id'] });
    await loads();
    expect((await select('_weir_key, id')).sort().join(' ')).toBe('b,b old, old,b');
  });

  test('another store or mode is refused until a reload', async () => {
    const place = await newPlace();
    await loading(place).loads(order(1));
    const other = loading(place, {}, embeddedStore());
    await other.seal([2, '{"id":"two"}']);
    expect((await other.load())?.error).toMatch(/s was reset.*weir load d --reload/);
    expect(await other.load({ reload: true })).toMatchObject({ status: 'loaded', rows: 1 });
    expect([await other.keys(), await other.types(), await other.types('s__lines')]).toEqual(['2', { id: 'text' }, {}]);
    expect((await loading(place, { mode: 'history' }, other.store).load())?.error).toMatch(/made with `mode: latest`/);
  });

  test('a deadline stops it between transactions, and new rows cost only their own shards', async () => {
    const { store, seal, load, keys } = await fresh({ schemaChanges: 'refuse' });
    await seal(order(1));
    await load();
    for (const id of [2, 3]) await seal(order(id));
    const read: string[] = [];
    const get = (path: string) => {
      if (path.startsWith('data/')) read.push(path);
      return store.blobs.get(path);
    };
    const blobs = Object.assign(Object.create(store.blobs), { get });
    const clock = { ...store.clock, now: () => read.length * 60_000 };
    const stopped = await load({ deadline: 100_000 }, { ...store, blobs, clock });
    expect(stopped).toMatchObject({ status: 'stopped', rows: 1, commit: 2 });
    expect([await keys(), read.length]).toEqual(['1 2', 1]);
    expect(await load()).toMatchObject({ status: 'loaded', commit: (await lastCommit(store, 's'))?.value.number });
  });
}
