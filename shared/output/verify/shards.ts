// Checks that each live shard exists and is as it was sealed, and that no `seq` is missing or repeated.
import pMap, { pMapIterable } from 'p-map';
import { type SeqRange, seqRangesOf } from '../seq-ranges.js';
import { checksumOf, type RowFacts, unpackShard, weirOf } from '../shard-file.js';
import { NO_TOTALS, type ShardEntry, shardsAt } from '../shard-index.js';
import type { Audit } from './audit.js';
import { noteStoredFiles } from './stored-files.js';

/** The rows of a shard, or what is wrong with it. */
async function inspect(audit: Audit, shard: ShardEntry, content: Buffer | undefined): Promise<RowFacts[] | string> {
  if (content === undefined) return 'is missing';
  if (content.length !== shard.bytes)
    return `has changed: it has ${content.length} bytes, and was sealed with ${shard.bytes}`;
  if (checksumOf(content) !== shard.checksum) return 'has changed: its checksum is not the one that it was sealed with';
  let lines: string[];
  let rows: RowFacts[];
  try {
    lines = await unpackShard(shard.path, content);
    rows = lines.map(weirOf);
  } catch {
    return 'has a line that is no row';
  }
  noteStoredFiles(audit, lines);
  if (rows.length !== shard.rows) return `has ${rows.length} rows, and the index says ${shard.rows}`;
  const stray = rows.find(({ seq }, i) => !(seq > (rows[i - 1]?.seq ?? shard.firstSeq - 1) && seq <= shard.lastSeq));
  return stray ? `has seq ${stray.seq} out of order, or outside ${shard.firstSeq}-${shard.lastSeq}` : rows;
}

export async function auditShards(audit: Audit): Promise<{ shards: number; rows: number }> {
  const { store, source, at, db, report } = audit;
  const totals = at?.totals ?? NO_TOTALS;
  const addFact = db.prepare('INSERT INTO facts VALUES (?, ?, ?, ?, NULL)');
  const addFile = db.prepare('INSERT OR IGNORE INTO files VALUES (?)');
  const addUnread = db.prepare('INSERT INTO unread VALUES (?, ?)');
  const count = { shards: 0, rows: 0 };
  let last = totals.expired?.seq ?? 0;
  // The index records how many rows `erase` removed, but not their `seq` numbers.
  let erased = (totals.removed ?? 0) - last;
  const gapBefore = (seq: number): void => {
    if (seq - last - 1 > erased) report({ fault: 'seq', message: `No shard has seq ${last + 1}-${seq - 1}.` });
    else erased -= Math.max(0, seq - last - 1);
  };

  // Only the files are read ahead, since their rows take many times the memory.
  const read = async (range: SeqRange): Promise<[SeqRange, (Buffer | undefined)[]]> => [
    range,
    await pMap(range.shards, ({ path }) => store.blobs.get(path), { concurrency: 4 }),
  ];

  for await (const [{ shards, lastSeq }, contents] of pMapIterable(seqRangesOf(shardsAt(store, source, at)), read, {
    concurrency: 4,
  })) {
    const seqs: number[] = [];
    let isWhole = true;
    for (const [i, shard] of shards.entries()) {
      const { path } = shard;
      const result = await inspect(audit, shard, contents[i]);
      count.shards++;
      count.rows += shard.rows;
      addFile.run(path);
      if (typeof result === 'string') {
        report({ fault: 'shard', path, message: `The shard ${store.blobs.locate(path)} ${result}.` });
        addUnread.run(shard.firstSeq, shard.lastSeq);
        isWhole = false;
        continue;
      }
      for (const { key, seq, op, hash } of result) {
        addFact.run(JSON.stringify(key), seq, op, hash);
        seqs.push(seq);
      }
    }
    if (!isWhole) {
      gapBefore(shards[0].firstSeq);
      last = lastSeq;
      continue;
    }
    for (const seq of seqs.sort((a, b) => a - b)) {
      if (seq <= last) report({ fault: 'seq', message: `The row with seq ${seq} is there twice, or out of order.` });
      else gapBefore(seq);
      last = Math.max(last, seq);
    }
  }
  gapBefore(totals.rows + 1);

  const expected = totals.rows - (totals.removed ?? 0);
  if (count.rows !== expected)
    report({ fault: 'seq', message: `The index lists ${count.rows} rows, and its commits have left ${expected}.` });
  return count;
}
