// Keys as rows of the general table, one for each. This is how DynamoDB holds them.
import { isPlainKey, keyRowKey, SPREAD, spreadPartitions } from '../layout.js';
import type { KeyState, Keys, StoredKey } from '../ports/keys.js';
import type { StoredRow, Table } from '../ports/table.js';

/** A row's value. It has the record's key only if the row's `sk` is a digest of that. */
export type KeyValue = KeyState & { key?: string | undefined };

function fromKeyRow({ sk, rev, value }: StoredRow<KeyValue>): StoredKey {
  const { key = sk.slice(1), ...state } = value;
  return { key, rev, state };
}

export function tableKeys(table: Table): Keys {
  return {
    async get(source, keys) {
      const rows = await table.read<KeyValue>(keys.map((key) => keyRowKey(source, key)));
      // The row of an erased key may lack the key.
      return rows.map((row, at) => row && { ...fromKeyRow(row), key: keys[at] as string });
    },

    async advance(source, rev, updates) {
      await table.write(
        updates.map(([key, over, state]) => {
          // An erased key is kept only where it names the row.
          const value: KeyValue = isPlainKey(key) || state.erased ? state : { ...state, key };
          const { pk, sk } = keyRowKey(source, key);
          return { put: { pk, sk, rev, value }, over };
        }),
      );
    },

    async retract(source, rev, keys) {
      await table.write(keys.map((key) => ({ delete: keyRowKey(source, key), over: rev })));
    },

    async clear(source, { keepErased } = {}) {
      for (const pk of spreadPartitions(source, 'keys')) {
        for await (const rows of table.scan<KeyValue>(pk))
          await table.remove(keepErased ? rows.filter(({ value }) => !value.erased) : rows);
      }
    },

    parts: SPREAD,

    async *scan(source, part, after) {
      for await (const rows of table.scan<KeyValue>(spreadPartitions(source, 'keys')[part] as string, { after }))
        yield { items: rows.map(fromKeyRow), end: (rows.at(-1) as StoredRow).sk };
    },
  };
}
