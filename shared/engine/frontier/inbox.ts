// The inbox holds what is waiting to become tasks: URLs that a user added, and finds that exceeded `backlog.max`.

import { allOf } from '../../base/collections.js';
import { sortable } from '../../base/digest.js';
import type { Priority } from '../../base/options/source-options.js';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { addReceiptKey, inboxKey, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey, StoredRow } from '../../store/ports/table.js';
import { sendMessages } from '../state/messages.js';
import type { Found } from './admit.js';

const ROW_ITEMS = 1_000;
const ROW_BYTES = 300_000;
/** Longer than an event can wait on the bus, the queue and the dead-letter queue together. */
const RECEIPT_MS = 30 * 86_400_000;

export interface AddOptions {
  priority?: Priority | undefined;
  /** The URLs come from the command line, so their hosts may be private. */
  named: boolean;
  /** URLs that come again under the same id are dropped. */
  id?: string | undefined;
}

export type InboxItem =
  | ({ kind: 'added' /** URLs, or ids. */; urls: string[]; at?: number } & AddOptions)
  | { kind: 'overflow'; walk: number; finds: Found[] };

function* rowsWorth<T>(items: readonly T[]): Iterable<T[]> {
  let [row, bytes]: [T[], number] = [[], 0];
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item));
    if (row.length === ROW_ITEMS || (row.length > 0 && bytes + size > ROW_BYTES)) {
      yield row;
      [row, bytes] = [[], 0];
    }
    row.push(item);
    bytes += size;
  }
  if (row.length > 0) yield row;
}

async function post({ table, clock, random }: RowStore, source: string, items: InboxItem[]): Promise<void> {
  const rev = random.token();
  const stem = `${sortable(clock.now(), 13)}#${rev}`;
  await table.write(
    items.map((value, i) => ({
      put: { ...inboxKey(source, value.kind, stem, i), rev, value },
      over: null,
    })),
  );
}

/** Puts URLs, or the ids of a source that takes ids, in the inbox. The keeper moves them into the open run, or into the next one. */
export async function addUrls(
  store: Store,
  source: string,
  urls: readonly string[],
  options: AddOptions,
): Promise<void> {
  await post(
    store,
    source,
    [...rowsWorth(urls)].map((some, i) => ({
      kind: 'added',
      urls: some,
      at: store.clock.now(),
      ...options,
      id: options.id && `${options.id}#${i}`,
    })),
  );
  await sendMessages(store.queue, [{ type: 'keep', source }]);
}

export async function setAside(store: RowStore, source: string, walk: number, finds: readonly Found[]): Promise<void> {
  await post(
    store,
    source,
    [...rowsWorth(finds)].map((some) => ({ kind: 'overflow', walk, finds: some })),
  );
}

function receiptKey(source: string, item: InboxItem): RowKey | undefined {
  return item.kind === 'added' && item.id ? addReceiptKey(source, item.id) : undefined;
}

/** The oldest item, with added URLs before any overflow. An item whose id was already handled is dropped. */
export async function firstInboxItem(
  store: RowStore,
  source: string,
  kind?: InboxItem['kind'],
): Promise<StoredRow<InboxItem> | undefined> {
  for (;;) {
    const [item] = await allOf(store.table.scan<InboxItem>(partition(source, 'inbox'), { prefix: kind, limit: 1 }));
    const receipt = item && receiptKey(source, item.value);
    if (!item || !receipt || !(await readRow(store, receipt))) return item;
    await store.table.remove([item]);
  }
}

/** Removes an item whose URLs have all become tasks, and remembers its id. */
export async function clearInboxItem(store: RowStore, source: string, item: StoredRow<InboxItem>): Promise<void> {
  const receipt = receiptKey(source, item.value);
  if (receipt) await changeRow(store, receipt, () => ({}), store.clock.now() + RECEIPT_MS);
  await store.table.remove([item]);
}
