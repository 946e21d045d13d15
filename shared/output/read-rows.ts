import { WeirError } from '../errors.js';
import type { Store } from '../ports/store.js';
import { type JsonObject, parseJson } from '../records/json.js';
import type { SealedRow } from '../sources/source.js';
import { checksumOf, unpackShard } from './shard-file.js';
import { listShards } from './shard-index.js';

export interface ReadOptions {
  afterSeq?: number | undefined;
}

/** A source's sealed lines in `seq` order, a shard at a time. */
export async function* readLines(
  store: Store,
  source: string,
  { afterSeq = 0 }: ReadOptions = {},
): AsyncIterable<string[]> {
  for await (const shard of listShards(store, source)) {
    if (shard.lastSeq <= afterSeq) continue;
    const content = await store.blobs.get(shard.path);
    if (content === undefined || checksumOf(content) !== shard.checksum) {
      const fault = content === undefined ? 'is missing' : 'has changed since it was sealed';
      throw new WeirError(
        `The shard ${store.blobs.locate(shard.path)} ${fault}. Put it back, or start over with \`weir reset ${source}\`.`,
      );
    }
    yield (await unpackShard(shard.path, content)).slice(Math.max(0, afterSeq + 1 - shard.firstSeq));
  }
}

export interface ReadRow extends SealedRow {
  url: string | null;
  fetchedAt: string;
}

export async function* readRows(store: Store, source: string, options: ReadOptions = {}): AsyncIterable<ReadRow> {
  for await (const lines of readLines(store, source, options)) {
    for (const line of lines) {
      const { _weir, ...value } = parseJson(line) as JsonObject;
      const { seq, key, op, url, fetchedAt } = _weir as unknown as ReadRow;
      yield { seq, key, op, url, fetchedAt, value };
    }
  }
}
