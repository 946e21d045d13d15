// Tells from the store that a killed process left what it was doing.
import { cpSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allOf } from '../../shared/base/collections.js';
import { splitMarks } from '../../shared/engine/frontier/lane-claims.js';
import { listLanes } from '../../shared/engine/frontier/lanes.js';
import type { Task } from '../../shared/engine/state/task.js';
import { type Commit, lastCommit } from '../../shared/output/shard-index.js';
import { WORKERS_FOLDER } from '../../shared/store/backends/embedded/layout.js';
import { openEmbedded } from '../../shared/store/backends/embedded/open.js';
import { spreadPartitions } from '../../shared/store/layout.js';
import { SOURCES } from './origins.js';

export interface Evidence {
  /** Tasks that are `fetching`, each with its revision, and the marks of those that are claimed in a lane's row. */
  claims: string[];
  /** Folders under `pending/`, as `<source>/<commit>-<token>`. */
  pending: string[];
  /** The lock file that each worker leaves. */
  locks: string[];
  /** By source. A commit that has its `manifest` is unfinished. */
  lastCommits: Record<string, Commit | undefined>;
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export const pendingIn = (root: string) =>
  SOURCES.flatMap((source) => namesIn(join(root, 'pending', source)).map((name) => `${source}/${name}`));

/** Reads a copy of the database, so that it is the next command that has to recover the real one. */
export async function evidenceIn(root: string): Promise<Evidence> {
  const copy = mkdtempSync(join(tmpdir(), 'weir-evidence-'));
  for (const name of namesIn(root)) if (statSync(join(root, name)).isFile()) cpSync(join(root, name), join(copy, name));
  const store = openEmbedded(copy);
  try {
    const locks = namesIn(join(root, WORKERS_FOLDER)).filter((name) => name.endsWith('.lock'));
    const evidence: Evidence = { claims: [], pending: pendingIn(root), locks, lastCommits: {} };
    for (const source of SOURCES) {
      evidence.lastCommits[source] = (await lastCommit(store, source))?.value;
      for (const { value } of await listLanes(store, source)) evidence.claims.push(...splitMarks(value.claims));
      for (const pk of spreadPartitions(source, 'tasks'))
        for (const { sk, rev, value } of await allOf(store.table.scan<Task>(pk)))
          if (value.state === 'fetching') evidence.claims.push(`${sk} ${rev}`);
    }
    return evidence;
  } finally {
    store.close();
    rmSync(copy, { recursive: true });
  }
}

export const hadSecondThread = (before: Evidence, after: Evidence) =>
  after.locks.filter((lock) => !before.locks.includes(lock)).length > 1;

export type Phase = 'fetching' | 'sealing' | 'compaction' | 'erasure' | 'loading' | 'elsewhere';

export interface Moment {
  phase: Phase;
  commitPoint?: 'before' | 'after';
}

const COMMITTING = { run: 'sealing', compact: 'compaction', erase: 'erasure' } as const;

/** Only what this process left counts, and not what it had yet to clear away after an earlier one. */
export function momentOf(command: keyof typeof COMMITTING, before: Evidence, after: Evidence): Moment {
  const phase = COMMITTING[command];
  const isNew = (source: string) => after.lastCommits[source]?.number !== before.lastCommits[source]?.number;
  if (SOURCES.some((source) => after.lastCommits[source]?.manifest && isNew(source)))
    return { phase, commitPoint: 'after' };
  const isUncommitted = (folder: string) => {
    const [source, number] = folder.split(/[/-]/);
    return Number(number) > (after.lastCommits[source]?.number ?? 0);
  };
  if (after.pending.some((folder) => !before.pending.includes(folder) && isUncommitted(folder)))
    return { phase, commitPoint: 'before' };
  return { phase: after.claims.some((claim) => !before.claims.includes(claim)) ? 'fetching' : 'elsewhere' };
}
