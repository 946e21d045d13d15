import { existsSync } from 'node:fs';
import type { ConfigOutline } from '../shared/config/config.js';
import { nameProblems, noSuchSource } from '../shared/config/source-names.js';
import { listRuns } from '../shared/engine/state/run-history.js';
import type { CommandContext } from './context.js';
import { CRAWL_SOURCE, crawlFile } from './saved-crawl.js';

/** The named sources, or all if none is named, each after its parent. */
export function chooseSources({ sources }: ConfigOutline, names: readonly string[]): string[] {
  const known = Object.keys(sources);
  for (const name of names) if (!known.includes(name)) throw noSuchSource(name, known);
  const generation = (name: string | undefined): number =>
    name === undefined ? 0 : 1 + generation(sources[name]?.parent);
  return [...new Set(names.length > 0 ? names : known)].sort((a, b) => generation(a) - generation(b));
}

async function hasRuns(context: CommandContext, name: string): Promise<boolean> {
  const store = nameProblems([name]).length === 0 && (await context.existingStore());
  if (store) for await (const _ of listRuns(store, name, { limit: 1 })) return true;
  return false;
}

/** For commands that need only what is stored, which may be of `weir crawl` or of a source that the config has dropped. */
export async function chooseStoredSources(context: CommandContext, names: readonly string[]): Promise<string[]> {
  const known = new Set(Object.keys((await context.project()).outline.sources));
  if (!context.flags.aws && existsSync(crawlFile(context.dir))) known.add(CRAWL_SOURCE);
  for (const name of names)
    if (!known.has(name) && !(await hasRuns(context, name))) throw noSuchSource(name, [...known]);
  return [...new Set(names.length > 0 ? names : known)];
}
