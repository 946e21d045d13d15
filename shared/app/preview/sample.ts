// Finds stored rows for a comparison, in one pass over the shards and with no more in memory than the sample.
import { digest } from '../../base/digest.js';
import { type JsonObject, parseJson } from '../../base/records/json.js';
import { isLive, readStates } from '../../output/key-state.js';
import { readLines, readShard } from '../../output/read-rows.js';
import { weirOf } from '../../output/shard-file.js';
import { listShards } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';

/** By URL, the live keys whose newest rows came from there. */
export type Pages = Map<string, string[]>;

/** The pages whose URLs have the lowest digests: a fair sample, and the same one each time. With `only`, that page. */
export async function samplePages(store: Store, source: string, most: number, only?: string): Promise<Pages> {
  const pages: Pages = new Map();
  let cutOff = '~';
  for await (const lines of readLines(store, source)) {
    const rows = lines
      .map(weirOf)
      .filter(({ url }) => url && (only === undefined ? digest(url) <= cutOff : url === only));
    const states = await readStates(
      store,
      source,
      rows.map(({ key }) => key),
    );
    for (const [i, { key, seq, url }] of rows.entries()) {
      if (url === null || !isLive(states[i]) || states[i].seq !== seq) continue;
      const keys = pages.get(url) ?? [];
      pages.set(url, keys);
      keys.push(key);
    }
    if (pages.size <= most) continue;
    const ranked = [...pages.keys()]
      .map((url) => ({ url, rank: digest(url) }))
      .sort((a, b) => (a.rank < b.rank ? -1 : 1));
    for (const { url } of ranked.slice(most)) pages.delete(url);
    cutOff = ranked[most - 1]?.rank ?? cutOff;
  }
  return pages;
}

/** The records of the rows with these numbers, less any that retention has dropped. */
export async function recordsAt(
  store: Store,
  source: string,
  seqs: ReadonlySet<number>,
): Promise<Map<number, JsonObject>> {
  const records = new Map<number, JsonObject>();
  const wanted = [...seqs];
  for await (const shard of wanted.length > 0 ? listShards(store, source) : []) {
    if (!wanted.some((seq) => shard.firstSeq <= seq && seq <= shard.lastSeq)) continue;
    for (const line of await readShard(store, source, shard)) {
      const { seq } = weirOf(line);
      if (!seqs.has(seq)) continue;
      const { _weir, ...record } = parseJson(line) as JsonObject;
      records.set(seq, record);
    }
  }
  return records;
}
