// Updates the shard index for a rewrite. Each new shard takes the place of the first shard that it replaces, so the
// index stays in `seq` order and none of its rows grows.
import pMap from 'p-map';
import { digest } from '../base/digest.js';
import { canonicalJson } from '../base/records/fingerprint.js';
import { toJson } from '../base/records/json.js';
import { changeRow } from '../store/change-row.js';
import { commitKey } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { Commit, Shard } from './shard-index.js';

export interface Replacement {
  /** The shards that are replaced, in `seq` order, each with the commit that it is filed under. */
  old: { commit: number; path: string }[];
  /** The shard that replaces them, or `null` if none of their rows is left. */
  by: Shard | null;
}

/** The replacements in the form that a file under `commits/` lists them. */
export function listedIn(replaced: readonly Replacement[]): { paths: string[]; by: Shard | null }[] {
  return replaced.map(({ old, by }) => ({ paths: old.map(({ path }) => path), by }));
}

export function digestOfListed({ shards, replaced = [] }: { shards: unknown; replaced?: unknown }): string {
  return digest(canonicalJson(toJson([shards, replaced])));
}

export async function reviseIndex(
  store: Store,
  source: string,
  rewrite: number,
  replaced: readonly Replacement[],
): Promise<void> {
  const successors = new Map(
    replaced.flatMap(({ old, by }) => old.map(({ path }, i) => [path, by && i === 0 ? [by] : []])),
  );
  const revise = (commit: Commit | undefined): Commit | undefined => {
    const before = commit?.revised?.by ?? 0;
    if (commit === undefined || before >= rewrite) return undefined;
    return {
      ...commit,
      shards: commit.shards.flatMap((shard) => successors.get(shard.path) ?? shard),
      revised: { by: rewrite, was: commit.shards, before },
      listed: commit.listed ?? digestOfListed(commit),
    };
  };
  const commits = new Set(replaced.flatMap(({ old }) => old.map(({ commit }) => commit)));
  await pMap(commits, (number) => changeRow(store, commitKey(source, number), revise), { concurrency: 16 });
}
