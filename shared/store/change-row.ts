import type { Store } from './ports/store.js';
import type { RowKey, StoredRow } from './ports/table.js';

export type RowStore = Pick<Store, 'table' | 'random' | 'clock'>;

const MAX_CONFLICTS = 50;

export async function readRow<T>({ table }: Pick<Store, 'table'>, key: RowKey): Promise<StoredRow<T> | undefined> {
  return (await table.read<T>([key]))[0];
}

/**
 * Writes a row only if it is still as it was read, where `old` is `undefined` for an absent row. Gives the new row, or
 * `undefined` if another write came first.
 */
export async function swapRow<T>(
  { table, random }: RowStore,
  key: RowKey,
  old: StoredRow<T> | undefined,
  value: T,
  expiresAt?: number,
): Promise<StoredRow<T> | undefined> {
  const row: StoredRow<T> = { pk: key.pk, sk: key.sk, rev: random.token(), value, expiresAt };
  const [written] = await table.write([{ put: row, over: old?.rev ?? null }]);
  return written ? row : undefined;
}

/**
 * Applies `change` to a row's current value until the write wins, and gives the value that then stands. Returning
 * `undefined` leaves the row alone. After a lost reply `change` may be shown its own effect.
 */
export async function changeRow<T>(
  store: RowStore,
  key: RowKey,
  change: (current: T | undefined) => T | undefined,
  expiresAt?: number,
): Promise<T | undefined> {
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const old = await readRow<T>(store, key);
    const value = change(old?.value);
    if (value === undefined) return old?.value;
    if (await swapRow(store, key, old, value, expiresAt)) return value;
    if (conflicts > 0) await store.clock.sleep(store.random.fraction() * Math.min(200, 2 ** conflicts));
  }
  throw new Error(`The row ${key.pk} ${key.sk} changed under ${MAX_CONFLICTS} writes in a row.`);
}
