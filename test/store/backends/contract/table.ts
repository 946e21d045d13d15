import { describe, expect, test } from 'vitest';
import { changeRow } from '../../../../shared/store/change-row.js';
import type { Store } from '../../../../shared/store/ports/store.js';
import { MAX_VALUE_BYTES, type ScanOptions, type StoredRow, type Table } from '../../../../shared/store/ports/table.js';
import { collect } from '../../../support/stores.js';

export const key = (sk: string, pk = 'p') => ({ pk, sk });
export const row = (sk: string, rest: Partial<StoredRow> = {}): StoredRow => ({
  ...key(sk),
  rev: 'r1',
  value: { sk },
  ...rest,
});
export const create = (table: Table, rows: StoredRow[]) => table.write(rows.map((put) => ({ put, over: null })));
export const numbered = (count: number) => Array.from({ length: count }, (_, at) => String(at).padStart(5, '0'));

export async function scanned(table: Table, options?: ScanOptions): Promise<string[]> {
  const pages = await collect(table.scan('p', options));
  expect(pages).not.toContainEqual([]);
  return pages.flat().map(({ sk }) => sk);
}

export function tableContract(open: () => Promise<Store>): void {
  describe('table', () => {
    test('reads rows in the order asked, with repeats and gaps', async () => {
      const { table } = await open();
      await create(table, [row('a'), row('b'), row('c', { pk: 'pb' })]);
      const found = await table.read([key('b'), key('none'), key('a'), key('b'), key('bc'), key('c', 'pb')]);
      expect(found).toEqual([row('b'), undefined, row('a'), row('b'), undefined, row('c', { pk: 'pb' })]);
    });

    test('keeps any JSON value, a listing and an expiry', async () => {
      const { table } = await open();
      const values = [null, 0, '', [], {}, false, 1e300, 2 ** 53 + 2, 'a\0\uFFFF\ud800😀', { a: { '': [null, ''] } }];
      const rows = values.map((value, at) => row(`v${at}`, { value }));
      rows.push(row('ü😀 #/', { listing: { list: 'due', order: '7' }, expiresAt: 4_000_000_000_000 }));
      await create(table, rows);
      expect(await table.read(rows)).toEqual(rows);
    });

    test('does nothing for no keys', async () => {
      const { table } = await open();
      expect([await table.read([]), await table.write([]), await table.remove([])]).toEqual([[], [], undefined]);
    });

    test('judges each write of a call by its own row', async () => {
      const { table } = await open();
      await create(table, [row('taken'), row('current'), row('stale'), row('doomed'), row('spared')]);
      const next = (sk: string) => row(sk, { rev: 'r2', value: 'new' });
      const results = await table.write([
        { put: next('fresh'), over: null },
        { put: next('taken'), over: null },
        { put: next('current'), over: 'r1' },
        { put: next('stale'), over: 'r0' },
        { put: next('absent'), over: 'r1' },
        { delete: key('doomed'), over: 'r1' },
        { delete: key('spared'), over: 'r0' },
      ]);
      expect(results).toEqual([true, false, true, false, false, true, false]);
      const rows = (await collect(table.scan('p'))).flat();
      expect(rows).toEqual([next('current'), next('fresh'), row('spared'), row('stale'), row('taken')]);
    });

    test('counts a repeated write as the success that it was', async () => {
      const { table } = await open();
      for (const write of [
        { put: row('a'), over: null },
        { put: row('a', { rev: 'r2' }), over: 'r1' },
        { delete: key('a'), over: 'r2' },
      ]) {
        expect([await table.write([write]), await table.write([write])]).toEqual([[true], [true]]);
      }
    });

    test('lets exactly one of many racing writes win', async () => {
      const { table } = await open();
      let over: string | null = null;
      for (const round of ['create', 'replace']) {
        const revs = numbered(20).map((n) => round + n);
        const won = await Promise.all(revs.map((rev) => table.write([{ put: row('a', { rev }), over }])));
        over = (await table.read([key('a')]))[0].rev;
        expect(revs.filter((_, at) => won[at][0])).toEqual([over]);
      }
    });

    test('loses no racing change', async () => {
      const store = await open();
      await Promise.all(numbered(8).map(() => changeRow<number>(store, key('n'), (count = 0) => count + 1)));
      expect((await store.table.read([key('n')]))[0]?.value).toBe(8);
    });

    test('reads, writes and removes more keys than fit one call', async () => {
      const { table } = await open();
      const rows = numbered(230).map((sk) => row(sk));
      expect(await create(table, rows)).toEqual(rows.map(() => true));
      expect(await table.read(rows.toReversed())).toEqual(rows.toReversed());
      await table.remove([rows[1], key('none'), ...rows.slice(1)]);
      expect(await scanned(table)).toEqual(['00000']);
    });

    test('takes keys and values of the largest size, in several pages', async () => {
      const { table } = await open();
      const value = 'x'.repeat(MAX_VALUE_BYTES - 2);
      const pk = 'k'.repeat(2048);
      const rows = numbered(7).map((n) => row(n.padEnd(1024, 's'), { pk, value }));
      await create(table, rows);
      const pages = await collect(table.scan(pk));
      expect(pages.length).toBeGreaterThan(1);
      expect(pages.flat()).toEqual(rows);
      expect((await collect(table.scan(pk, { descending: true, limit: 5 }))).flat()).toEqual(rows.slice(2).reverse());
      expect(await table.read(rows)).toEqual(rows);
    });

    test.each([
      ['a long sort key', row('é'.repeat(513)), /sort key must have 1 to 1024 bytes, but has 1026/],
      ['an empty sort key', row(''), /sort key must have 1 to/],
      ['a long partition key', row('a', { pk: 'k'.repeat(2049) }), /partition key must have 1 to 2048/],
      ['a large value', row('big', { value: 'x'.repeat(MAX_VALUE_BYTES) }), /row p big must have 1 to 380000/],
      ['an empty order', row('a', { listing: { list: 'l', order: '' } }), /order in its list/],
      ['a repeated key', row('good'), /writes the row p good twice/],
    ])('refuses a whole call for %s', async (_, bad, message) => {
      const { table } = await open();
      await expect(create(table, [row('good'), bad])).rejects.toThrow(message);
      expect(await scanned(table)).toEqual([]);
    });

    test('scans by UTF-8 bytes under every mix of options', async () => {
      const { table } = await open();
      // U+FF5E comes before the emoji in UTF-8, and after it in UTF-16.
      const ordered = ['B', 'a', 'a%', 'a_b', 'ab', 'a～', 'a😀', 'b', 'b#1'];
      await create(table, [...ordered.toReversed().map((sk) => row(sk)), row('a', { pk: 'p2' })]);
      const compare = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
      for (const descending of [false, true]) {
        for (const prefix of [undefined, 'a', 'a_', 'z']) {
          for (const after of [undefined, '', 'A', 'a', 'aa', 'a～', 'b']) {
            const expected = (descending ? ordered.toReversed() : ordered).filter(
              (sk) =>
                sk.startsWith(prefix ?? '') && (after === undefined || compare(sk, after) === (descending ? -1 : 1)),
            );
            const options = { descending, prefix, after };
            expect(await scanned(table, options), JSON.stringify(options)).toEqual(expected);
          }
        }
      }
      expect(await scanned(table, { prefix: 'a', after: 'a', limit: 2 })).toEqual(['a%', 'a_b']);
      expect(await scanned(table, { limit: 0 })).toEqual([]);
    });

    test('lets a caller delete rows while it scans them', async () => {
      const { table } = await open();
      const value = 'x'.repeat(300_000);
      await create(
        table,
        numbered(9).map((sk) => row(sk, { value })),
      );
      const seen = [];
      for await (const page of table.scan('p')) {
        seen.push(...page.map(({ sk }) => sk));
        await table.remove(page);
      }
      expect(seen).toEqual(numbered(9));
    });

    test('lists rows by their order, and follows them as they move', async () => {
      const { table } = await open();
      const on = (list: string, order: string, rev = 'r1') => ({ listing: { list, order }, rev });
      const listed = async (list: string, options = {}) => (await collect(table.list(list, options))).flat();
      await create(table, [
        row('a', on('due', '3')),
        row('b', { ...on('due', '1'), pk: 'q' }),
        row('c', on('due', '2')),
        row('d', on('later', '1')),
        row('e'),
      ]);
      await expect.poll(() => listed('due')).toEqual([key('b', 'q'), key('c'), key('a')]);
      expect(await listed('due', { before: '3' })).toEqual([key('b', 'q'), key('c')]);
      expect(await listed('due', { limit: 1 })).toEqual([key('b', 'q')]);
      expect(await collect(table.list('due', { before: '' }))).toEqual([]);
      expect(await collect(table.list('nothing'))).toEqual([]);

      await table.write([
        { put: row('a', on('later', '0', 'r2')), over: 'r1' },
        { put: row('c', { rev: 'r2' }), over: 'r1' },
        { delete: key('b', 'q'), over: 'r1' },
      ]);
      await expect.poll(() => listed('later')).toEqual([key('a'), key('d')]);
      await expect.poll(() => listed('due')).toEqual([]);
    });
  });
}
