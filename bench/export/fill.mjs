// Writes shards and their index rows directly, which is all that a reader looks at, and far quicker than fetching.

import { checksumOf, packShard, shardLines } from '../../dist/shared/output/shard-file.js';
import { NO_TOTALS } from '../../dist/shared/output/shard-index.js';
import { openEmbedded } from '../../dist/shared/store/backends/embedded/open.js';
import { swapRow } from '../../dist/shared/store/change-row.js';
import { commitKey } from '../../dist/shared/store/layout.js';

const SHARD_ROWS = 10_000;
const RUN = '20261225T020000Z-000001';
const AT = Date.parse('2026-12-25T02:00:00Z');

/** The first 80% of rows are inserts. The others update keys in a scattered order, and each tenth deletes one. */
function changeAt(seq, keys) {
  const id = seq <= keys ? seq : ((seq * 7919) % keys) + 1;
  const op = seq <= keys ? 'insert' : seq % 10 === 0 ? 'delete' : 'update';
  const record = {
    id,
    title: `Item ${id}`,
    price: (seq % 9973) / 100,
    inStock: seq % 3 > 0,
    tags: ['a', `t${id % 50}`],
  };
  const about = { key: String(id), run: RUN, at: AT + seq };
  const hash = `1:${(seq * 2654435761).toString(36)}`;
  const fetched = {
    kind: 'record',
    hash,
    url: `https://shop.example/p/${id}`,
    json: Buffer.from(JSON.stringify(record)),
  };
  return { op, entry: { ...about, ...(op === 'delete' ? { kind: 'delete' } : fetched) } };
}

/** Gives the number of live keys. */
export async function fill(dir, source, rows) {
  const store = openEmbedded(dir);
  const totals = { ...NO_TOTALS };
  while (totals.rows < rows) {
    const firstSeq = totals.rows + 1;
    const changes = Array.from({ length: Math.min(SHARD_ROWS, rows - totals.rows) }, () => {
      const change = changeAt(++totals.rows, Math.ceil(rows * 0.8));
      totals[`${change.op}s`]++;
      return change;
    });
    const number = ++totals.shards;
    const path = `data/${source}/dt=2026-12-25/${RUN}-${number}.jsonl.gz`;
    const content = await packShard(path, shardLines(changes, firstSeq));
    await store.blobs.put(path, content);
    const facts = { rows: changes.length, bytes: content.length, checksum: checksumOf(content) };
    const shards = [{ path, ...facts, firstSeq, lastSeq: totals.rows }];
    await swapRow(store, commitKey(source, number), undefined, { number, run: RUN, at: AT, shards, totals });
  }
  store.close();
  return totals.inserts - totals.deletes;
}
