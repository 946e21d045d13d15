// Brings together the items that share a key, without holding them all in memory. Once the items outgrow a buffer,
// they are dealt to files by a hash of their key, and each hash is later read back by itself. Fewer cause no write.

import { crc32 } from 'node:zlib';
import pMap from 'p-map';
import type { Parts } from '../base/parts.js';
import { type Checkpoint, CheckpointLost } from './checkpoint.js';
import type { Store } from './ports/store.js';

/** Ten million items come back 80,000 at a time. */
const BUCKETS = 128;

export interface Grouping<Item> {
  /** Items must be plain JSON. */
  add(items: readonly Item[]): Promise<void>;
  /** Call this once all are added. The items of one key are in one part, in the order in which they were added. */
  parts: Parts<Item[]>;
}

export function grouping<Item>(
  { blobs }: Pick<Store, 'blobs'>,
  checkpoint: Checkpoint,
  { name, keyOf, bufferChars }: { name: string; keyOf(item: Item): string; bufferChars: number },
): Grouping<Item> {
  const state = checkpoint.state(name, {
    lines: [] as string[],
    /** The bucket of each line. */
    buckets: [] as number[],
    chars: 0,
    /** One for each time that the buffer was emptied, with a file for each bucket. */
    folders: [] as string[],
  });

  async function emptyBuffer(): Promise<void> {
    const files = Array.from({ length: BUCKETS }, (): string[] => []);
    for (const [i, line] of state.lines.entries()) files[state.buckets[i] as number]?.push(line);
    const folder = checkpoint.newFolder();
    Object.assign(state, { lines: [], buckets: [], chars: 0 });
    state.folders.push(folder);
    await pMap(files, (lines, bucket) => blobs.put(`${folder}${bucket}.json`, Buffer.from(`[${lines}]`)), {
      concurrency: 16,
    });
  }

  async function readFile(path: string): Promise<Item[]> {
    const content = await blobs.get(path);
    if (content === undefined) throw new CheckpointLost();
    return JSON.parse(content.toString());
  }

  return {
    async add(items) {
      for (const item of items) {
        const line = JSON.stringify(item);
        state.lines.push(line);
        state.buckets.push(crc32(keyOf(item)) % BUCKETS);
        state.chars += line.length;
      }
      if (state.chars >= bufferChars) await emptyBuffer();
    },
    async *parts(from) {
      if (state.folders.length === 0) {
        if (from === 0) yield { items: state.lines.map((line) => JSON.parse(line)), next: 1 };
        return;
      }
      if (state.lines.length > 0) await emptyBuffer();
      for (let bucket = from; bucket < BUCKETS; bucket++) {
        const files = await pMap(state.folders, (folder) => readFile(`${folder}${bucket}.json`), { concurrency: 16 });
        yield { items: files.flat(), next: bucket + 1 };
      }
    },
  };
}

/** Shows each part to `visit` once, over as many turns as that takes. */
export async function visitParts<Items>(
  checkpoint: Checkpoint,
  name: string,
  parts: Parts<Items>,
  visit: (items: Items) => unknown,
): Promise<void> {
  const position = checkpoint.state(name, { next: 0, isDone: false });
  if (position.isDone) return;
  for await (const { items, next } of parts(position.next)) {
    await visit(items);
    position.next = next;
    checkpoint.pauseIfDue();
  }
  position.isDone = true;
}
