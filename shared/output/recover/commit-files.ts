// Works out from `commits/` which shards should be live, by going through the commits as the index once did.
import { pMapIterable } from 'p-map';
import { messageOf, WeirError } from '../../base/errors.js';
import { commitPath, folder } from '../../store/layout.js';
import { digestOfListed, type listedIn } from '../revise-index.js';
import { type Commit, NO_TOTALS, type RewriteKind, type Shard } from '../shard-index.js';
import type { Catalog } from './catalog.js';

interface CommitFile {
  format: number;
  commit: number;
  run: string;
  sealedAt: string;
  shards: Shard[];
  kind?: RewriteKind;
  replaced?: ReturnType<typeof listedIn>;
  erased?: string[];
  formerKeys?: number;
}

/** The error for output that contradicts `commits/`. Going on without those files is the user's decision. */
export function mismatch({ store, source }: Catalog, what: string, path: string, fault: string): WeirError {
  const commits = store.blobs.locate(folder(source, 'commits'));
  return new WeirError(
    `${source} cannot be recovered: the ${what} ${store.blobs.locate(path)} ${fault}. Put it back as it was, ` +
      `or move ${commits} away to recover from the shards alone. Then run \`weir recover ${source}\` again.`,
  );
}

async function readCommitFile(catalog: Catalog, number: number): Promise<CommitFile> {
  const path = commitPath(catalog.source, number);
  const content = await catalog.store.blobs.get(path);
  if (content === undefined) throw mismatch(catalog, 'commit file', path, 'is missing');
  try {
    const file: CommitFile = JSON.parse(content.toString());
    if (file.format !== 1 || file.commit !== number || !Array.isArray(file.shards) || !Date.parse(file.sealedAt))
      throw new Error(`it is not commit ${number} in format 1`);
    return file;
  } catch (error) {
    throw mismatch(catalog, 'commit file', path, `cannot be read (${messageOf(error)})`);
  }
}

async function* commitNumbers({ store, source }: Catalog): AsyncIterable<number> {
  let last = 0;
  for await (const { path } of store.blobs.list(folder(source, 'commits')))
    last = Math.max(last, Number(/\/(\d+)\.json$/.exec(path)?.[1] ?? 0));
  for (let number = 1; number <= last; number++) yield number;
}

/** Fills `commits`, `shards`, `obsolete` and `erased`. Of each commit's totals, only `rows` and `shards` are known. */
export async function readCommitFiles(catalog: Catalog): Promise<Commit | undefined> {
  const { db } = catalog;
  const addCommit = db.prepare('INSERT INTO commits VALUES (?, ?)');
  const addShard = db.prepare('INSERT OR REPLACE INTO shards VALUES (?, ?, ?, ?)');
  const takeShard = db.prepare<[string], number>('DELETE FROM shards WHERE path = ? RETURNING filedUnder').pluck();
  const addObsolete = db.prepare('INSERT OR IGNORE INTO obsolete SELECT path FROM files WHERE path = ?');
  const addErased = db.prepare('INSERT OR IGNORE INTO erased VALUES (?)');

  let last: Commit | undefined;
  const files = pMapIterable(commitNumbers(catalog), (number) => readCommitFile(catalog, number), { concurrency: 16 });
  for await (const file of files) {
    const { commit: number, run, kind, shards, replaced = [], erased = [], formerKeys = 0 } = file;
    const totals = { ...(last?.totals ?? NO_TOTALS) };
    for (const shard of shards) {
      addShard.run(shard.path, number, shard.firstSeq, JSON.stringify(shard));
      totals.rows = Math.max(totals.rows, shard.lastSeq);
      totals.shards++;
    }
    for (const { paths, by } of replaced) {
      const [filedUnder = number] = paths.map((path) => takeShard.get(path));
      for (const path of paths) addObsolete.run(path);
      if (by) addShard.run(by.path, filedUnder, by.firstSeq, JSON.stringify(by));
    }
    for (const digest of erased.slice(0, erased.length - formerKeys)) addErased.run(digest);
    last = { number, run, kind, at: Date.parse(file.sealedAt), shards: [], totals, listed: digestOfListed(file) };
    addCommit.run(number, JSON.stringify(last));
  }
  return last;
}
