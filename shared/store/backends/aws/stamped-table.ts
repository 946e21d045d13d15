import { FORMAT_KEY } from '../../layout.js';
import type { ReadOptions, RowKey, ScanOptions, Table } from '../../ports/table.js';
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

/** Checks the store's format before the first call, at the cost of one read. Only a writer stamps a new table. */
export function stampedTable(table: Table, where: string): Table {
  async function isStamped(): Promise<boolean> {
    const [row] = await table.read<{ format: number }>([FORMAT_KEY]);
    if (row) checkFormat(row.value.format, where);
    return row !== undefined;
  }

  const beforeRead = once(isStamped);
  const beforeWrite = once(async () => {
    if (await beforeRead()) return;
    const put = { ...FORMAT_KEY, rev: String(STORE_FORMAT), value: { format: STORE_FORMAT } };
    const [stamped] = await table.write([{ put, over: null }]);
    if (!stamped) await isStamped();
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
