import { existsSync } from 'node:fs';
import type { ConfigOutline } from '../../config/config.js';
import { nameProblems, noSuchSource } from '../../config/source-names.js';
import { listRuns } from '../../engine/state/run-history.js';
import { CRAWL_SOURCE, crawlFile } from './saved-crawl.js';
import type { Workspace } from './workspace.js';

/** The named sources, or all if none is named, each after its parent. */
export function chooseSources({ sources }: ConfigOutline, names: readonly string[]): string[] {
  const known = Object.keys(sources);
  for (const name of names) if (!known.includes(name)) throw noSuchSource(String(name), known);
  const generation = (name: string | undefined): number =>
    name === undefined ? 0 : 1 + generation(sources[name]?.parent);
  return [...new Set(names.length > 0 ? names : known)].sort((a, b) => generation(a) - generation(b));
}

/** As `chooseSources`, by the workspace's own config. */
export async function chooseConfiguredSources(workspace: Workspace, names: readonly string[]): Promise<string[]> {
  return chooseSources((await workspace.project()).outline, names);
}

async function hasRuns(workspace: Workspace, name: string): Promise<boolean> {
  const store = nameProblems([name]).length === 0 && (await workspace.existingStore());
  if (store) for await (const _ of listRuns(store, name, { limit: 1 })) return true;
  return false;
}

/**
 * For operations that need only the store. Also accepts the source of `weir crawl`, and any that the config has
 * dropped.
 */
export async function chooseStoredSources(workspace: Workspace, names: readonly string[]): Promise<string[]> {
  const known = new Set(Object.keys((await workspace.project()).outline.sources));
  if (!workspace.aws && existsSync(crawlFile(workspace.dir))) known.add(CRAWL_SOURCE);
  for (const name of names)
    if (!known.has(name) && !(await hasRuns(workspace, name))) throw noSuchSource(name, [...known]);
  return [...new Set(names.length > 0 ? names : known)];
}
