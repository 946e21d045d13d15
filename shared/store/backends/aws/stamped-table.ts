import { FORMAT_KEY } from '../../layout.js';
import type { ReadOptions, RowKey, ScanOptions, StoredRow, Table } from '../../ports/table.js';
import { checkFormat, STORE_FORMAT } from '../format.js';

/** Runs `work` once, or again after it has failed. */
function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

/**
 * Checks the store's format before the first call, at the cost of one read. If it `stamps`, its first write stamps a
 * table that is new or of an earlier format. No other row changes for that: the stamp only keeps earlier releases out.
 */
export function stampedTable(table: Table, where: string, stamps: boolean): Table {
  async function readStamp(): Promise<StoredRow<{ format: number }> | undefined> {
    const [row] = await table.read<{ format: number }>([FORMAT_KEY]);
    if (row) checkFormat(row.value.format, where);
    return row;
  }

  const beforeRead = once(readStamp);
  const beforeWrite = once(async () => {
    const put = { ...FORMAT_KEY, rev: String(STORE_FORMAT), value: { format: STORE_FORMAT } };
    for (let stamp = await beforeRead(); stamps && stamp?.value.format !== STORE_FORMAT; stamp = await readStamp()) {
      const [stamped] = await table.write([{ put, over: stamp?.rev ?? null }]);
      if (stamped) return;
    }
  });

  return {
    read: <T>(keys: readonly RowKey[], options?: ReadOptions) => beforeRead().then(() => table.read<T>(keys, options)),
    write: (writes) => beforeWrite().then(() => table.write(writes)),
    remove: (keys) => beforeWrite().then(() => table.remove(keys)),
    async *scan<T>(pk: string, options?: ScanOptions) {
      await beforeRead();
      yield* table.scan<T>(pk, options);
    },
    async *list(list, options) {
      await beforeRead();
      yield* table.list(list, options);
    },
  };
}
