// Reads every shard once, to learn each key's newest row and to find out which of the files are live.
//
// A shard that no commit file lists was either sealed just before the loss, or its commit file is lost too. It is kept,
// since readers may have seen it. But a rewrite that was cut short leaves rows in two files. Then the listed file
// stays, or else the one that was rewritten last, which is the one that a finished rewrite would have left.
import { crc32 } from 'node:zlib';
import { messageOf, WeirError } from '../../base/errors.js';
import { folder } from '../../store/layout.js';
import type { KeyState } from '../../store/ports/keys.js';
import { rewrittenBy, shardNumber } from '../../store/shard-name.js';
import { checksumOf, type RowFacts, unpackShard, weirOf } from '../shard-file.js';
import type { Shard } from '../shard-index.js';
import { type Catalog, numberOf } from './catalog.js';
import { mismatch } from './commit-files.js';

/** The state that a key has if this line is its newest row, and whether today's config gives the record another key. */
export type RowReader = (facts: RowFacts, line: string) => { state: KeyState; miskeyed: boolean };

interface File {
  path: string;
  rewrittenBy: number;
  /** The shard's entry in the commit files, as JSON, or null if none lists it. */
  listed: string | null;
}

/** Fills `files`, and gives the highest number in a shard's name. */
export async function listShardFiles({ store, source, db }: Catalog): Promise<number> {
  const add = db.prepare('INSERT INTO files VALUES (?, ?)');
  let highest = 0;
  for await (const { path } of store.blobs.list(folder(source, 'data'))) {
    const number = shardNumber(path);
    if (number === undefined) continue;
    add.run(path, rewrittenBy(path));
    highest = Math.max(highest, number);
  }
  return highest;
}

function unusable({ store, source }: Catalog, path: string, fault: string): WeirError {
  return new WeirError(
    `${source} cannot be recovered: the shard ${store.blobs.locate(path)} ${fault}. ` +
      `Put it back as it was, or move it away. Then run \`weir recover ${source}\` again.`,
  );
}

async function readFile(catalog: Catalog, { path, listed }: File): Promise<[Shard, [RowFacts, string][]]> {
  const content = (await catalog.store.blobs.get(path)) ?? Buffer.alloc(0);
  const checksum = checksumOf(content);
  const shard: Shard | undefined = listed ? JSON.parse(listed) : undefined;
  if (shard && shard.checksum !== checksum) throw mismatch(catalog, 'shard', path, 'has changed since it was sealed');
  try {
    const rows = (await unpackShard(path, content)).map((line): [RowFacts, string] => [weirOf(line), line]);
    const [firstSeq, lastSeq] = [rows[0]?.[0].seq, rows.at(-1)?.[0].seq];
    if (!firstSeq || !lastSeq || (!path.endsWith('.gz') && content.at(-1) !== 0x0a)) throw new Error('it is cut short');
    return [shard ?? { path, rows: rows.length, bytes: content.length, checksum, firstSeq, lastSeq }, rows];
  } catch (error) {
    throw unusable(catalog, path, `cannot be read (${messageOf(error)})`);
  }
}

/** Fills `seqs` and `keys`, and adds to `shards` and `obsolete`. Gives the number of live rows of each `op`. */
export async function readShards(catalog: Catalog, readRow: RowReader): Promise<Record<RowFacts['op'], number>> {
  const { db } = catalog;
  const missing = db.prepare<[], string>('SELECT path FROM shards WHERE path NOT IN (SELECT path FROM files)').pluck();
  const lost = missing.get();
  if (lost !== undefined) throw mismatch(catalog, 'shard', lost, 'is missing');
  const lastCommit = numberOf(catalog, 'SELECT max(number) FROM commits');
  const lastListedStart = numberOf(catalog, 'SELECT max(firstSeq) FROM shards');

  db.exec(`CREATE TABLE reading AS SELECT path, rewrittenBy, json AS listed FROM files LEFT JOIN shards USING (path)
    WHERE path NOT IN obsolete ORDER BY json IS NULL, rewrittenBy DESC, path`);
  const fileAt = db.prepare<[number], File>('SELECT * FROM reading WHERE rowid = ?');
  const holderOf = db.prepare<[number], { file: number; stamp: number }>('SELECT file, stamp FROM seqs WHERE seq = ?');
  const addSeq = db.prepare('INSERT OR IGNORE INTO seqs VALUES (?, ?, ?)');
  const addShard = db.prepare('INSERT OR IGNORE INTO shards VALUES (?, NULL, ?, ?)');
  const addObsolete = db.prepare('INSERT INTO obsolete VALUES (?)');
  const noteKey = db.prepare(`INSERT INTO keys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET seq = excluded.seq, live = excluded.live, miskeyed = excluded.miskeyed, json = excluded.json WHERE excluded.seq > seq`);

  /** Whether a rewrite has left the file's rows in another too. Any other overlap is an error. */
  function isObsolete(file: File, rows: [RowFacts, string][]): boolean {
    let overlaps = false;
    for (const [{ seq }, line] of rows) {
      const held = holderOf.get(seq);
      const other = held && fileAt.get(held.file);
      if (other === undefined) continue;
      const byRewrite = other.listed ? file.rewrittenBy > lastCommit : other.rewrittenBy > file.rewrittenBy;
      if (!byRewrite || held?.stamp !== crc32(line))
        throw unusable(catalog, file.path, `has seq ${seq}, and so has ${catalog.store.blobs.locate(other.path)}`);
      overlaps = true;
    }
    return overlaps;
  }

  const ops = { insert: 0, update: 0, delete: 0 };
  for (let id = 1, file = fileAt.get(id); file; file = fileAt.get(++id)) {
    const [shard, rows] = await readFile(catalog, file);
    if (!file.listed && isObsolete(file, rows)) {
      addObsolete.run(file.path);
      continue;
    }
    if (!file.listed && shard.firstSeq < lastListedStart) throw unusable(catalog, file.path, 'belongs to no commit');
    addShard.run(shard.path, shard.firstSeq, JSON.stringify(shard));
    for (const [facts, line] of rows) {
      const { state, miskeyed } = readRow(facts, line);
      ops[facts.op]++;
      addSeq.run(facts.seq, id, crc32(line));
      noteKey.run(
        JSON.stringify(facts.key),
        facts.seq,
        Number(state.hash !== null),
        Number(miskeyed),
        JSON.stringify(state),
      );
    }
  }
  return ops;
}
