// The ports over a store in memory. Each call goes through a `Line`, which decides when and whether it takes effect.
import { checkFolder, checkKey, checkMessage, checkPath, checkWrites } from '../../../shared/store/backends/limits.js';
import { tableKeys } from '../../../shared/store/backends/table-keys.js';
import { BlobMissing, type Blobs } from '../../../shared/store/ports/blobs.js';
import type { Clock, Random } from '../../../shared/store/ports/clock.js';
import type { Queue } from '../../../shared/store/ports/queue.js';
import type { Store } from '../../../shared/store/ports/store.js';
import type { ReadOptions, RowKey, ScanOptions, StoredRow, Table } from '../../../shared/store/ports/table.js';
import type { MemoryBlobs } from './blobs.js';
import type { MemoryQueue } from './queue.js';
import type { MemoryTable } from './table.js';

export interface Memory {
  table: MemoryTable;
  blobs: MemoryBlobs;
  queue: MemoryQueue;
  deadLetters: MemoryQueue;
  /** How many rows or objects a page of a listing has. */
  pageSize: number;
}

export type Verb = 'read' | 'scan' | 'list' | 'get' | 'receive' | 'write' | 'put' | 'copy' | 'remove' | 'send';

/** Applies `effect` to each item. One item's effect is atomic, and a call's is not. */
export type Line = <Item, Result>(
  verb: Verb,
  subject: string,
  items: readonly Item[],
  effect: (item: Item) => Result,
) => Promise<Result[]>;

const EMPTY_RECEIVE_MS = 400;
const CHUNK_BYTES = 65_536;

function subjectOf(key: RowKey | undefined): string {
  return key ? `${key.pk} ${key.sk}` : '';
}

function tablePort({ table, pageSize }: Memory, line: Line): Table {
  return {
    read: <T>(keys: readonly RowKey[], { stale }: ReadOptions = {}) =>
      line('read', subjectOf(keys[0]), keys, stale ? table.readStale<T> : table.read<T>),
    async write(writes) {
      const [first] = writes;
      return line(
        'write',
        subjectOf(first && ('put' in first ? first.put : first.delete)),
        checkWrites(writes),
        table.write,
      );
    },
    async remove(keys) {
      keys.forEach(checkKey);
      await line('remove', subjectOf(keys[0]), keys, table.remove);
    },
    async *scan<T>(pk: string, { prefix, descending, after, limit: left = Infinity }: ScanOptions = {}) {
      while (left > 0) {
        const options = { prefix, descending, after, limit: Math.min(left, pageSize) };
        const [page]: StoredRow<T>[][] = await line('scan', pk, [pk], () => table.scan<T>(pk, options));
        if (page.length > 0) yield page;
        if (page.length < options.limit) return;
        left -= page.length;
        after = page[page.length - 1].sk;
      }
    },
    async *list(list, options) {
      const [keys] = await line('list', list, [list], () => table.list(list, options));
      for (let at = 0; at < keys.length; at += pageSize) yield keys.slice(at, at + pageSize);
    },
  };
}

function blobsPort({ blobs, pageSize }: Memory, line: Line): Blobs {
  return {
    async put(path, content, { ifAbsent = false } = {}) {
      await line('put', path, [checkPath(path)], () => (ifAbsent && blobs.get(path)) || blobs.set(path, content));
    },
    get: async (path) => (await line('get', path, [checkPath(path)], blobs.get))[0],
    async putStream(path, chunks) {
      checkPath(path);
      const all: Buffer[] = [];
      for await (const chunk of chunks) all.push(chunk);
      await line('put', path, [path], () => blobs.set(path, Buffer.concat(all)));
    },
    async *getStream(path, { start = 0 } = {}) {
      const [content] = await line('get', path, [checkPath(path)], blobs.get);
      if (content === undefined) throw new BlobMissing(`memory:${path}`);
      for (let at = start; at < content.length; at += CHUNK_BYTES) yield content.subarray(at, at + CHUNK_BYTES);
    },
    copy: async (from, to) => (await line('copy', checkPath(to), [checkPath(from)], () => blobs.copy(from, to)))[0],
    async *list(folder) {
      for (let after = ''; ; ) {
        const [page] = await line('list', folder, [checkFolder(folder)], () => blobs.list(folder, after, pageSize));
        yield* page;
        if (page.length < pageSize) return;
        after = page[page.length - 1].path;
      }
    },
    async remove(paths) {
      await line('remove', paths[0], paths.map(checkPath), (path) => blobs.set(path, undefined));
    },
    locate: (path) => `memory:${path}`,
  };
}

function queuePort(queue: MemoryQueue, line: Line, clock: Clock): Queue {
  return {
    send: async (messages) => void (await line('send', messages[0]?.body, messages.map(checkMessage), queue.send)),
    async receive(options) {
      const [messages] = await line('receive', 'queue', [options], queue.receive);
      if (messages.length === 0) await clock.sleep(EMPTY_RECEIVE_MS);
      return messages;
    },
    remove: async (receipts) => void (await line('remove', 'queue', receipts, queue.remove)),
  };
}

export function memoryPorts(memory: Memory, line: Line, clock: Clock, random: Random): Store {
  const table = tablePort(memory, line);
  return {
    table,
    // As on DynamoDB, so that a fault can strike between any two keys of a call.
    keys: tableKeys(table),
    blobs: blobsPort(memory, line),
    queue: queuePort(memory.queue, line, clock),
    deadLetters: queuePort(memory.deadLetters, line, clock),
    clock,
    random,
  };
}
