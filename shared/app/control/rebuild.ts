// Upkeep that applies a source's rules in this process: rebuilding the table from the shards, or rows from the archive.
import { type Replayed, replayArchive } from '../replay/replay.js';
import { chooseSources } from '../workspace/choose-sources.js';
import { localSource } from '../workspace/local-source.js';
import type { Workspace } from '../workspace/workspace.js';
import { type Recovered, recoverSource } from './recover.js';
import { upkeepTurn } from './upkeep-turn.js';

export interface ReplayOptions {
  rekey?: boolean | undefined;
  allowErased?: boolean | undefined;
  onProgress(filesRead: number, files: number): void;
}

/** Gives whether there is a store. `onRecovered` gets `undefined` for a source whose table lacked nothing. */
export async function recover(
  workspace: Workspace,
  names: readonly string[],
  onRecovered: (source: string, recovered: Recovered | undefined) => Promise<void>,
): Promise<boolean> {
  const sources = chooseSources((await workspace.project({ needsSecrets: true })).outline, names);
  const store = await workspace.existingStore({ recovering: true });
  if (store === undefined) return false;
  for (const source of sources)
    await onRecovered(source, await recoverSource(store, (await localSource(workspace, source)).runtime));
  return true;
}

/** `replayed` is left out if the archive is empty. `archives` says whether the config turns the archive on. */
export async function replay(
  workspace: Workspace,
  source: string,
  options: ReplayOptions,
): Promise<{ replayed: Replayed | undefined; archives: boolean }> {
  const { runtime, config } = await localSource(workspace, source);
  const store = await workspace.existingStore();
  const replayed =
    store &&
    (await upkeepTurn(store, source, () => replayArchive(store, { ...options, runtime, redactor: config.redactor })));
  return { replayed, archives: Boolean(runtime.options.archive) };
}
