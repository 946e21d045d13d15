// Checks that `commits/` agrees with the shard index, and that no stray file lies there or under `data/`.
import pMap from 'p-map';
import { allOf } from '../../base/collections.js';
import { commitKey, commitPath, folder, partition } from '../../store/layout.js';
import type { StoredRow } from '../../store/ports/table.js';
import { digestOfListed } from '../revise-index.js';
import type { Commit } from '../shard-index.js';
import type { Audit } from './audit.js';

export function laterCommits({ store, source, at }: Audit): Promise<StoredRow<Commit>[]> {
  const after = commitKey(source, at?.number ?? 0).sk;
  return allOf(store.table.scan<Commit>(partition(source, 'commits'), { after }));
}

function commitFault(commit: Commit, content: Buffer | undefined): string | undefined {
  if (content === undefined) return 'is missing';
  try {
    const file = JSON.parse(content.toString());
    const agrees = file.commit === commit.number && digestOfListed(file) === (commit.listed ?? digestOfListed(commit));
    return agrees ? undefined : 'does not list what the index says was committed';
  } catch {
    return "is not a commit's JSON";
  }
}

export async function auditCommits({ store, source, at, db, report }: Audit): Promise<void> {
  const addFile = db.prepare('INSERT OR IGNORE INTO files VALUES (?)');
  let expected = 1;
  for await (const page of store.table.scan<Commit>(partition(source, 'commits'))) {
    const commits = page.map(({ value }) => value).filter(({ number }) => number <= (at?.number ?? 0));
    const faults = await pMap(
      commits,
      async (commit) => commitFault(commit, await store.blobs.get(commitPath(source, commit.number))),
      { concurrency: 16 },
    );
    for (const [i, { number }] of commits.entries()) {
      for (; expected < number; expected++) report({ fault: 'commit', message: `The index lacks commit ${expected}.` });
      expected++;
      const path = commitPath(source, number);
      addFile.run(path);
      if (faults[i]) report({ fault: 'commit', path, message: `The file ${store.blobs.locate(path)} ${faults[i]}.` });
    }
  }
}

/** `inTransit` are the files that an unfinished rewrite adds or removes. */
export async function auditStrays(audit: Audit, inTransit: readonly string[]): Promise<void> {
  const { store, source, db, report } = audit;
  const addFile = db.prepare('INSERT OR IGNORE INTO files VALUES (?)');
  const addListed = db.prepare('INSERT INTO strays VALUES (?)');
  for (const name of ['data', 'commits'] as const)
    for await (const { path } of store.blobs.list(folder(source, name))) addListed.run(path);

  // Read after the listing: a commit's row is there before its files are.
  for (const { value } of await laterCommits(audit))
    for (const path of [commitPath(source, value.number), ...value.shards.map((shard) => shard.path)])
      addFile.run(path);
  for (const path of inTransit) addFile.run(path);

  db.unsafeMode(true);
  for (const { path } of db.prepare<[], { path: string }>('SELECT path FROM strays WHERE path NOT IN files').iterate())
    report({ fault: 'stray', path, message: `The file ${store.blobs.locate(path)} belongs to no commit.` });
}
