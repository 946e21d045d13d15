// Counts what each use of a port is billed on AWS. DynamoDB's own `ConsumedCapacity` would not do: a write whose
// condition fails reports none.

import { LRUCache } from 'lru-cache';
import type { Count } from '../../meter/meter.js';
import { payloadUnits, readUnits, writeUnits } from '../../meter/units.js';
import type { Usage } from '../../meter/usage.js';
import type { Blobs } from '../../ports/blobs.js';
import type { Events } from '../../ports/events.js';
import type { Queue } from '../../ports/queue.js';
import type { Store } from '../../ports/store.js';
import type { Listing, ReadOptions, RowKey, ScanOptions, StoredRow, Table } from '../../ports/table.js';
import { keyId } from '../limits.js';
import { tableKeys } from '../table-keys.js';
import { PART_BYTES } from './blobs.js';
import { entryBytes, indexUnits, itemBytes } from './item-size.js';

const MESSAGES_PER_CALL = 10;
const OBJECTS_PER_CALL = 1_000;
const ROWS_REMEMBERED = 20_000;
/**
 * Stands in for an index entry's `order`, which a query does not return. A lane's entries have this length, and others
 * are shorter.
 */
const ANY_ORDER = '0'.repeat(26);

const total = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((sum, item) => sum + of(item), 0);

function meteredTable(table: Table, count: Count): Table {
  // A write is billed by the larger of the old row and the new, and by what it does to the index. Every write is made
  // over a row that was just read, so it is enough to remember those that are listed, or larger than one unit.
  const notable = new LRUCache<string, { units: number; listing: Listing | undefined }>({ max: ROWS_REMEMBERED });

  function see(row: StoredRow): number {
    const bytes = itemBytes(row);
    const units = writeUnits(bytes);
    if (units > 1 || row.listing) notable.set(keyId(row), { units, listing: row.listing });
    else notable.delete(keyId(row));
    return bytes;
  }

  function replace(key: RowKey, row: StoredRow | undefined): void {
    const old = notable.get(keyId(key));
    if (row === undefined) notable.delete(keyId(key));
    count('tableWrites', Math.max(old?.units ?? 1, row ? writeUnits(see(row)) : 1));
    count('indexWrites', indexUnits(key, old?.listing, row?.listing));
  }

  /** A query is billed by the size of each page. An empty result is billed too. */
  async function* query<T>(pages: AsyncIterable<T[]>, bytesOf: (item: T) => number, share: number): AsyncIterable<T[]> {
    let isEmpty = true;
    for await (const page of pages) {
      isEmpty = false;
      count('tableReads', share * readUnits(total(page, bytesOf)));
      yield page;
    }
    if (isEmpty) count('tableReads', share);
  }

  return {
    async read<T>(keys: readonly RowKey[], options?: ReadOptions) {
      const rows = await table.read<T>(keys, options);
      const distinct = new Map(keys.map((key, at) => [keyId(key), rows[at]]));
      for (const [id, row] of distinct) {
        if (row === undefined) notable.delete(id);
        count('tableReads', (options?.stale ? 0.5 : 1) * readUnits(row ? see(row) : 0));
      }
      return rows;
    },
    async write(writes) {
      const written = await table.write(writes);
      for (const [at, write] of writes.entries()) {
        const [key, row] = 'put' in write ? [write.put, write.put] : [write.delete, undefined];
        if (written[at]) replace(key, row);
        else count('failedWrites', writeUnits(row ? itemBytes(row) : 0));
      }
      return written;
    },
    async remove(keys) {
      await table.remove(keys);
      for (const key of keys) replace(key, undefined);
    },
    scan: <T>(pk: string, options?: ScanOptions) => query(table.scan<T>(pk, options), see, 1),
    list: (list, options) =>
      query(table.list(list, options), (key) => entryBytes(key, { list, order: ANY_ORDER }), 0.5),
  };
}

function meteredBlobs(blobs: Blobs, count: Count): Blobs {
  const counted = <T>(item: keyof Usage, calls: number, result: T): T => {
    count(item, calls);
    return result;
  };
  return {
    put: (path, content, options) => counted('s3Writes', 1, blobs.put(path, content, options)),
    get: (path) => counted('s3Reads', 1, blobs.get(path)),
    async putStream(path, chunks) {
      let bytes = 0;
      async function* measured(): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
          bytes += chunk.length;
          yield chunk;
        }
      }
      // An upload of several parts has one more call to begin it, and one to complete it.
      await blobs
        .putStream(path, measured())
        .finally(() => count('s3Writes', bytes > PART_BYTES ? Math.ceil(bytes / PART_BYTES) + 2 : 1));
    },
    async *getStream(path, options) {
      count('s3Reads', 1);
      let parts = 0;
      // Each chunk from S3 is one part.
      for await (const part of blobs.getStream(path, options)) {
        if (parts++ > 0) count('s3Reads', 1);
        yield part;
      }
    },
    copy: (from, to) => counted('s3Writes', 1, blobs.copy(from, to)),
    remove: (paths) => counted('s3Writes', Math.ceil(paths.length / OBJECTS_PER_CALL), blobs.remove(paths)),
    async *list(folder) {
      count('s3Writes', 1);
      let listed = 0;
      for await (const entry of blobs.list(folder)) {
        if (listed > 0 && listed % OBJECTS_PER_CALL === 0) count('s3Writes', 1);
        listed++;
        yield entry;
      }
    },
    locate: (path) => blobs.locate(path),
  };
}

/**
 * Only sends are counted here. Lambda's event source receives and deletes messages, and that is counted with each
 * delivery.
 */
function meteredQueue(queue: Queue, count: Count): Queue {
  return {
    ...queue,
    send(messages) {
      for (let at = 0; at < messages.length; at += MESSAGES_PER_CALL) {
        const batch = messages.slice(at, at + MESSAGES_PER_CALL);
        count('sqsRequests', payloadUnits(total(batch, ({ body }) => Buffer.byteLength(body))));
      }
      return queue.send(messages);
    },
  };
}

function meteredEvents(events: Events, count: Count): Events {
  return {
    publish(list) {
      for (const event of list) count('events', payloadUnits(Buffer.byteLength(JSON.stringify(event))));
      return events.publish(list);
    },
  };
}

/** For a store whose keys are rows of its table. */
export function meteredStore(store: Store, count: Count): Store {
  const table = meteredTable(store.table, count);
  return {
    ...store,
    table,
    keys: tableKeys(table),
    blobs: meteredBlobs(store.blobs, count),
    queue: meteredQueue(store.queue, count),
    deadLetters: meteredQueue(store.deadLetters, count),
    events: store.events && meteredEvents(store.events, count),
  };
}
