import { describe, expect, test } from 'vitest';
import { allOf } from '../../../../shared/base/collections.js';
import { scanKeys } from '../../../../shared/output/key-state.js';
import type { KeyState, KeyUpdate } from '../../../../shared/store/ports/keys.js';
import type { Store } from '../../../../shared/store/ports/store.js';

const HASH = 'v1:00ff00ff00ff00ff00ff00ff00ff00ff';
const ERASED: KeyState = { hash: null, version: '', seq: 0, seen: 0, erased: true };
const ODD_KEYS = [
  '',
  ' ',
  '1',
  '01',
  '1.0',
  '"',
  '\\',
  '=a',
  '#a',
  'a\0b',
  'a\0c',
  'é',
  '\ud800',
  '\ud801',
  'x'.repeat(3000),
];

const state = (seq: number): KeyState => ({ hash: HASH, version: `00000001.claim.000000000${seq}`, seq, seen: 1 });
const created = (keys: string[]): KeyUpdate[] => keys.map((key, at) => [key, null, state(at)]);
const keysIn = async (store: Store, source = 's') =>
  (await allOf(scanKeys(store, source))).map(({ key }) => key).sort();

export function keysContract(open: () => Promise<Store>): void {
  describe('keys', () => {
    test('are read in the order asked for, with repeats, and apart from those of other sources', async () => {
      const { keys } = await open();
      await keys.advance('s', 'one', created(['a', 'b']));
      await keys.advance('s2', 'one', created(['c']));
      const [a, b] = ['a', 'b'].map((key, at) => ({ key, rev: 'one', state: state(at) }));
      expect(await keys.get('s', ['b', 'c', 'a', 'b'])).toEqual([b, undefined, a, b]);
      expect(await keys.get('none', ['a'])).toEqual([undefined]);
      await keys.advance('s', 'two', []);
      expect(await keys.get('s', [])).toEqual([]);
    });

    test('may be any text', async () => {
      const store = await open();
      await store.keys.advance('s', 'one', created(ODD_KEYS));
      expect(await store.keys.get('s', ODD_KEYS)).toEqual(
        ODD_KEYS.map((key, at) => ({ key, rev: 'one', state: state(at) })),
      );
      expect(await keysIn(store)).toEqual(ODD_KEYS.toSorted());
    });

    test('keep every part of a state, and lose those that the next one lacks', async () => {
      const { keys } = await open();
      const states: KeyState[] = [
        {
          hash: HASH,
          version: '1.a.2+00000001.b.0000000007',
          seq: 2 ** 40,
          seen: 3,
          owner: 'o',
          ownerSeen: 0,
          rehashed: 5,
        },
        { hash: null, version: '00000002.delete.0000000000', seq: 0, seen: 0 },
        { hash: 'another kind', version: 'no digits', seq: 1, seen: 1, owner: '' },
        ERASED,
      ];
      for (const [at, next] of states.entries()) {
        await keys.advance('s', `rev-${at}`, [['a', at === 0 ? null : `rev-${at - 1}`, next]]);
        expect(await keys.get('s', ['a'])).toEqual([{ key: 'a', rev: `rev-${at}`, state: next }]);
      }
    });

    test('advance one by one, and only from the revision named, so a late or repeated call changes nothing', async () => {
      const { keys } = await open();
      const second: KeyUpdate[] = [
        ['a', 'one', state(2)],
        ['b', 'other', state(2)],
        ['absent', 'one', state(2)],
        ['c', null, state(2)],
      ];
      await keys.advance('s', 'one', created(['a', 'b']));
      await keys.advance('s', 'two', second);
      await keys.advance('s', 'three', [['a', 'two', state(3)]]);
      await keys.advance('s', 'two', second);
      await keys.advance('s', 'one', created(['a', 'b']));
      const found = await keys.get('s', ['a', 'b', 'absent', 'c']);
      expect(found.map((stored) => stored && [stored.rev, stored.state.seq])).toEqual([
        ['three', 3],
        ['one', 1],
        undefined,
        ['two', 2],
      ]);
    });

    test('are retracted only at the revision named', async () => {
      const store = await open();
      await store.keys.advance('s', 'one', created(['a', 'é', 'spared']));
      await store.keys.advance('s', 'two', created(['b']));
      await store.keys.retract('s', 'one', ['a', 'é', 'b', 'absent']);
      expect(await keysIn(store)).toEqual(['b', 'spared']);
    });

    test('are cleared for one source, with or without the erased ones', async () => {
      const store = await open();
      await store.keys.advance('s', 'one', [...created(['a', 'é']), ['gone', null, ERASED], ['göne', null, ERASED]]);
      await store.keys.advance('s2', 'one', created(['a']));
      await store.keys.clear('s', { keepErased: true });
      const found = await store.keys.get('s', ['a', 'é', 'gone', 'göne']);
      expect(found.map((stored) => stored?.state)).toEqual([undefined, undefined, ERASED, ERASED]);
      expect(await keysIn(store)).not.toContain('göne');
      await store.keys.clear('s');
      expect([await keysIn(store), await keysIn(store, 's2')]).toEqual([[], ['a']]);
    });

    test('are each scanned once by scans that stop after every page', async () => {
      const { keys } = await open();
      const all = [...ODD_KEYS, ...Array.from({ length: 60 }, (_, i) => `k${i}`)];
      await keys.advance('s', 'one', created(all));
      const found: string[] = [];
      async function scanFrom(part: number, after?: string): Promise<void> {
        for await (const { items, end } of keys.scan('s', part, after)) {
          expect(items).not.toEqual([]);
          found.push(...items.map(({ key }) => key));
          return scanFrom(part, end);
        }
      }
      for (let part = 0; part < keys.parts; part++) await scanFrom(part);
      expect(found.sort()).toEqual(all.sort());
    });
  });
}
