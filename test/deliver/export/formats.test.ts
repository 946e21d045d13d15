import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { parse } from 'csv-parse/sync';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type JsonValue, parseJson } from '../../../shared/base/records/json.js';
import { nothingSeen, scaled, see, typeOf } from '../../../shared/deliver/export/column-type.js';
import { exportRows, type Format } from '../../../shared/deliver/export/export-rows.js';
import { commit, FETCHED_AT, keyed } from '../../support/sealed.js';
import { scratchFolder } from '../../support/stores.js';
import { memoryStore } from '../../support/upkeep.js';

async function exported(format: Format, ...records: string[]) {
  const [store, out] = [memoryStore(), join(scratchFolder(), 'out')];
  await commit(store, keyed(...records));
  await exportRows(store, 's', { format, out });
  return out;
}

test.each([
  ['[1, null, -9223372036854775808]', { kind: 'integer' }],
  ['[1, 1.50, 0.0, -0, 1e300, 0.30000000000000004]', { kind: 'double' }],
  ['[9223372036854775808]', { kind: 'decimal', scale: 0 }],
  ['[9007199254740993, 0.25]', { kind: 'decimal', scale: 2 }],
  ['[1e999]', { kind: 'mixed' }],
  ['[1e-999]', { kind: 'mixed' }],
  ['[1, "1"]', { kind: 'mixed' }],
  ['[null]', { kind: 'text' }],
  ['[[], [1, null], [2.5]]', { kind: 'list', of: { kind: 'double' } }],
  ['[[1, "a"]]', { kind: 'json' }],
  ['[[[1]]]', { kind: 'json' }],
  ['[["a"], "a"]', { kind: 'json' }],
])('the type of %s is %j', (values, type) => {
  const seen = nothingSeen();
  for (const value of parseJson(values) as JsonValue[]) see(seen, value);
  expect(typeOf(seen)).toEqual(type);
});

test('a decimal is scaled digit for digit', () => {
  const numbers = ['0', '-0.0', '0.001', '-12.50', '1.5e3', '25E-3'];
  expect(numbers.map((number) => scaled(number, 3))).toEqual([0n, 0n, 1n, -12_500n, 1_500_000n, 25n]);
});

describe('CSV', () => {
  test('numbers keep their digits, null differs from empty text, and a late field has its column', async () => {
    const out = await exported('csv', '{"n":-1.50,"t":""}', '{"n":12345678901234567890,"t":null,"late":{"a":[1.0]}}');
    expect(readFileSync(out, 'utf8').split('\r\n')).toEqual([
      'n,t,late,_weir_key,_weir_op,_weir_seq,_weir_hash,_weir_url,_weir_run,_weir_fetchedAt',
      `-1.50,"",,1,insert,1,1:1,http://a/,r,${FETCHED_AT}`,
      `12345678901234567890,,"{""a"":[1.0]}",2,insert,2,1:1,http://a/,r,${FETCHED_AT}`,
      '',
    ]);
  });

  test('text that a spreadsheet would run is marked, in a heading too, and all other text is kept', async () => {
    const runnable = [
      '=1+1',
      '+a',
      '-a',
      '@a',
      '\ta',
      '\r=a',
      '\n=a',
      '  =a',
      '\u200b=a',
      '＝a',
      '-1+2',
      '-',
      '-1\n=a',
    ];
    const harmless = ['a=b', "'a", 'a,"b"\r\nc', 'a;b', ' a ', '日本', 'a\rb', '-19.00', '+5', '-1.299,50', '-1e-7'];
    const out = await exported('csv', ...[...runnable, ...harmless].map((text) => JSON.stringify({ '=h': text })));
    const cells = parse(readFileSync(out)).map(([first]) => first);
    expect(cells).toEqual(["'=h", ...runnable.map((text) => `'${text}`), ...harmless]);
  });

  test('raw text has no marks', async () => {
    const [store, out] = [memoryStore(), join(scratchFolder(), 'out')];
    await commit(store, keyed('{"=h":"=1+1"}'));
    await exportRows(store, 's', { format: 'csv', out, raw: true });
    expect(parse(readFileSync(out)).map(([first]) => first)).toEqual(['=h', '=1+1']);
  });
});

describe('an SQLite file that exists', () => {
  /** The file stays open, as it would in a viewer. */
  async function existing(sql: string) {
    const out = await exported('sqlite', '{"id":1,"name":"forgotten"}', '{"id":2}');
    const db = new Sqlite(out);
    onTestFinished(() => void db.close());
    db.exec(sql);
    const store = memoryStore();
    await commit(store, keyed('{"id":3,"stars":5}'));
    const column = (query: string) => db.prepare(query).pluck().all();
    return { out, column, again: () => exportRows(store, 's', { format: 'sqlite', out }) };
  }

  test.each(['DELETE', 'WAL'])('keeps all but the old rows, in journal mode %s', async (mode) => {
    const { again, column } = await existing(`PRAGMA journal_mode = ${mode}; CREATE UNIQUE INDEX by_id ON s (id);
      CREATE VIEW ids AS SELECT id FROM s;
      CREATE TABLE notes (id REFERENCES s (id) ON DELETE CASCADE); INSERT INTO notes VALUES (1)`);
    await again();
    expect(['SELECT stars FROM s', 'SELECT id FROM ids', 'SELECT id FROM notes'].map(column)).toEqual([[5], [3], [1]]);
    expect(column('SELECT name FROM sqlite_master ORDER BY name')).toEqual(['by_id', 'ids', 'notes', 's']);
  });

  test('holds no trace of the old rows', async () => {
    const { again, out } = await existing('');
    await again();
    expect(readFileSync(out, 'latin1')).not.toContain('forgotten');
  });

  test.each([
    ['CREATE INDEX by_name ON s (name)', 'index by_name does not fit'],
    ['ALTER TABLE s DROP COLUMN _weir_key', 'a table s that is no export'],
  ])('stays whole when the export fails after %s', async (sql, message) => {
    const { again, column, out } = await existing(sql);
    await expect(again()).rejects.toThrow(message);
    expect([column('SELECT id FROM s'), readdirSync(dirname(out))]).toEqual([[1, 2], ['out']]);
  });
});

describe('SQLite', () => {
  async function database(...records: string[]) {
    const db = new Sqlite(await exported('sqlite', ...records), { readonly: true }).defaultSafeIntegers();
    onTestFinished(() => void db.close());
    return db;
  }

  test('each value keeps its type and its digits', async () => {
    const db = await database(
      '{"id":9007199254740993,"price":1.50,"ok":true,"zip":"007","any":"1","wide":0.12345678901234567890,"tags":["a"]}',
      '{"id":2,"price":2,"ok":false,"any":1,"wide":3,"tags":"a"}',
    );
    expect(db.prepare('SELECT id, price, ok, zip, any, wide, tags FROM s').raw().all()).toEqual([
      [9007199254740993n, 1.5, 1n, '007', '1', '0.12345678901234567890', '["a"]'],
      [2n, 2, 0n, null, 1n, 3n, '"a"'],
    ]);
  });

  test('odd names, and names that differ only in case, each get a column', async () => {
    const fields = ['url', 'URL', 'url_2', '', 'a"b', 'a\0', 'select', '_weir_KEY', 'constructor', '__proto__'];
    const record = `{${fields.map((field, at) => `${JSON.stringify(field)}:"${at}"`)}}`;
    const select = (await database(record, '{}')).prepare('SELECT * FROM s').raw();
    const names = ['url', 'URL_3', 'url_2', '_', 'a"b', 'a_', 'select', '_weir_KEY_2', 'constructor', '__proto__'];
    expect(select.columns().map(({ name }) => name)).toEqual([...names, ...Array(7).fill(expect.any(String))]);
    const rows = (select.all() as unknown[][]).map((cells) => cells.slice(0, 11));
    expect(rows).toEqual([
      [...'0123456789', '1'],
      [...Array(10).fill(null), '2'],
    ]);
  });

  test('fields past the last column are kept as JSON', async () => {
    const record = Object.fromEntries(Array.from({ length: 2_500 }, (_, at) => [`f${at}`, at]));
    const db = await database(JSON.stringify(record), '{"f0":1}');
    const select = db.prepare("SELECT f1989, _weir_rest ->> 'f1990', _weir_rest ->> 'f2499' FROM s").raw();
    expect(select.all()).toEqual([
      [1989n, 1990n, 2499n],
      [null, null, null],
    ]);
  });
});
