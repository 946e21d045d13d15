// What waits to become tasks: URLs that a user added, and finds that a full frontier could not take yet.

import { allOf } from '../../base/collections.js';
import { sortable } from '../../base/digest.js';
import type { Priority } from '../../base/options/source-options.js';
import { changeRow, readRow } from '../../store/change-row.js';
import { partition, rowKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { Row, RowKey } from '../../store/ports/table.js';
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
  ({ kind: 'added'; urls: string[] } & AddOptions) | { kind: 'overflow'; walk: number; finds: Found[] };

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

async function post({ table, clock, random }: Store, source: string, parcels: InboxItem[]): Promise<void> {
  const rev = random.token();
  const stem = `${sortable(clock.now(), 13)}#${rev}`;
  await table.write(
    parcels.map((value, i) => ({
      put: { ...rowKey(source, 'inbox', `${value.kind}#${stem}#${sortable(i, 6)}`), rev, value },
      over: null,
    })),
  );
}

/** The keeper moves them into the open run, or into the next. */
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
      ...options,
      id: options.id && `${options.id}#${i}`,
    })),
  );
  await sendMessages(store.queue, [{ type: 'keep', source }]);
}

export async function setAside(store: Store, source: string, walk: number, finds: readonly Found[]): Promise<void> {
  await post(
    store,
    source,
    [...rowsWorth(finds)].map((some) => ({ kind: 'overflow', walk, finds: some })),
  );
}

function receiptKey(source: string, parcel: InboxItem): RowKey | undefined {
  return parcel.kind === 'added' && parcel.id ? rowKey(source, 'state', `receipt#${parcel.id}`) : undefined;
}

/** The oldest parcel, with added URLs before any overflow. Repeats of one that was taken in are dropped on the way. */
export async function firstInboxItem(
  store: Store,
  source: string,
  kind?: InboxItem['kind'],
): Promise<Row<InboxItem> | undefined> {
  for (;;) {
    const [parcel] = await allOf(store.table.scan<InboxItem>(partition(source, 'inbox'), { prefix: kind, limit: 1 }));
    const receipt = parcel && receiptKey(source, parcel.value);
    if (!parcel || !receipt || !(await readRow(store, receipt))) return parcel;
    await store.table.remove([parcel]);
  }
}

/** For a parcel whose URLs have all become tasks. */
export async function clearInboxItem(store: Store, source: string, parcel: Row<InboxItem>): Promise<void> {
  const receipt = receiptKey(source, parcel.value);
  if (receipt) await changeRow(store, receipt, () => ({}), store.clock.now() + RECEIPT_MS);
  await store.table.remove([parcel]);
}
