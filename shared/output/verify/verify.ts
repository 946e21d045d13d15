// Audits a source's output as of one commit, and changes nothing. A sealer only adds to what is audited. A rewrite
// takes from it, so faults that were found beside one are looked for again.

import { WeirError } from '../../base/errors.js';
import { readRow } from '../../store/change-row.js';
import type { Store } from '../../store/ports/store.js';
import type { StoredRow } from '../../store/ports/table.js';
import { withScratch } from '../../store/sqlite/scratch.js';
import { type Manifest, readManifest } from '../finish-commit.js';
import { type Commit, IndexMoved, lastCommit, visibleCommit } from '../shard-index.js';
import { AUDIT_SCHEMA, type Audit, type Fault } from './audit.js';
import { auditCommits, auditStrays, laterCommits } from './files.js';
import { auditKeys } from './keys.js';
import { auditShards } from './shards.js';
import { auditStoredFiles } from './stored-files.js';

const TRIES = 10;

export interface Verdict {
  source: string;
  ok: boolean;
  faults: number;
  /** What was audited. `keys` are the live ones. */
  commits: number;
  shards: number;
  rows: number;
  keys: number;
  /** A commit that is being carried out, or that the next one to commit will finish. */
  unfinished?: number | undefined;
}

/** The manifest of an unfinished commit, which must have all that finishing it needs. */
async function auditUnfinished(
  { store, report }: Audit,
  last: StoredRow<Commit> | undefined,
): Promise<Manifest | undefined> {
  const path = last?.value.manifest;
  if (last === undefined || path === undefined) return undefined;
  const manifest = await readManifest(store, path);
  const missing = new Set([path, ...(manifest?.moves.map(([from]) => from) ?? [])]);
  for await (const file of store.blobs.list(path.replace(/[^/]+$/, ''))) missing.delete(file.path);
  if ((await readRow<Commit>(store, last))?.value.manifest === undefined) return manifest;
  for (const lost of missing) {
    const message = `Commit ${last.value.number} cannot be finished: ${store.blobs.locate(lost)} is missing.`;
    report({ fault: 'commit', path: lost, message });
  }
  return manifest;
}

/** Gives `undefined` if a rewrite that ran meanwhile may have caused a fault, so that the audit is repeated. */
function tryAudit(store: Store, source: string, onFault: (fault: Fault) => unknown): Promise<Verdict | undefined> {
  return withScratch(AUDIT_SCHEMA, async (db) => {
    const last = await lastCommit(store, source);
    const at = await visibleCommit(store, source, last);
    const addFault = db.prepare('INSERT INTO faults VALUES (?)');
    let faults = 0;
    const report = (fault: Fault): void => {
      faults++;
      addFault.run(JSON.stringify(fault));
    };
    const audit: Audit = { store, source, at, db, report };

    const manifest = await auditUnfinished(audit, last);
    const { moves = [], inputs = [], keys: changing = [] } = (last?.value.kind && manifest) || {};
    const { shards, rows } = await auditShards(audit);
    await auditStoredFiles(audit);
    await auditCommits(audit);
    await auditStrays(audit, [...moves.map(([, to]) => to), ...inputs]);
    const keys = await auditKeys(audit, new Set(changing.map(([key]) => key)));
    if (faults > 0 && (await laterCommits(audit)).some(({ rev, value }) => value.kind && rev !== last?.rev))
      return undefined;

    for (const { json } of db.prepare<[], { json: string }>('SELECT json FROM faults').iterate())
      await onFault(JSON.parse(json));
    const unfinished = last?.value.manifest === undefined ? undefined : last.value.number;
    return { source, ok: faults === 0, faults, commits: at?.number ?? 0, shards, rows, keys, unfinished };
  });
}

export async function verify(store: Store, source: string, onFault: (fault: Fault) => unknown): Promise<Verdict> {
  for (let tries = 0; tries < TRIES; tries++) {
    const verdict = await tryAudit(store, source, onFault).catch((error: unknown) => {
      if (!(error instanceof IndexMoved)) throw error;
    });
    if (verdict) return verdict;
  }
  throw new WeirError(
    `The shards of ${source} were rewritten during each of ${TRIES} audits. Verify it once that is over.`,
  );
}
