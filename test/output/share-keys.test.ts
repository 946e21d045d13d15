import { expect, test } from 'vitest';
import { readStates } from '../../shared/output/key-state.js';
import { type CommitKeys, writeFreeParts, writeWithHelp } from '../../shared/output/share-keys.js';
import type { Table } from '../../shared/store/ports/table.js';
import { embeddedStore } from '../support/stores.js';

test('every part is written although the reply to taking one was lost', async () => {
  const store = embeddedStore();
  const keys = [...'abcdef'];
  const state = { hash: null, version: 'v', seq: 1, seen: 1 };
  const commit: CommitKeys = { source: 's', manifest: 'm', updates: keys.map((key) => [key, null, state]) };

  // The finisher's second write takes part 0. A helper takes part 1 before that write is sent again, so it is refused.
  let writes = 0;
  const write: Table['write'] = async (asked) => {
    const written = await store.table.write(asked);
    if (++writes !== 2) return written;
    const stop = new AbortController();
    const advance: typeof store.keys.advance = (...args) => store.keys.advance(...args).finally(() => stop.abort());
    await writeFreeParts({ ...store, keys: { ...store.keys, advance } }, commit, stop.signal);
    return store.table.write(asked);
  };

  const finisher = { ...store, table: { ...store.table, write } };
  expect(await writeWithHelp(finisher, commit, { keysPerPart: 1, helpers: 1 })).toBe(true);
  expect(await readStates(store, 's', keys)).toEqual(keys.map(() => state));
});
