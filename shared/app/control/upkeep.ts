// Upkeep that needs only what is stored, and none of a source's rules or secrets.

import { WeirError } from '../../base/errors.js';
import type { TableVerdict } from '../../deliver/verify/verify-tables.js';
import { type Compacted, compact } from '../../output/upkeep/compact.js';
import { verify } from '../../output/verify/verify.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';
import { eraseKeys } from './erase.js';
import { resetSource } from './reset.js';
import { upkeepTurn } from './upkeep-turn.js';

export type { TableVerdict };
export type Verdict = Awaited<ReturnType<typeof verify>>;
type Fault = Parameters<Parameters<typeof verify>[2]>[0];

export interface VerifyReport {
  onFault(source: string, fault: Fault): Promise<void>;
  onVerdict(source: string, verdict: Verdict): Promise<void>;
  /** If given, the tables of each source whose shards are whole are compared with them. That needs the destinations' secrets. */
  onTables?: ((verdict: TableVerdict) => Promise<void>) | undefined;
}

/** Audits each source in turn. Gives the verdicts, or nothing if there is no store. */
export async function verifySources(
  workspace: Workspace,
  names: readonly string[],
  { onFault, onVerdict, onTables }: VerifyReport,
): Promise<Verdict[] | undefined> {
  const sources = await chooseStoredSources(workspace, names);
  const store = await workspace.existingStore();
  if (store === undefined) return undefined;
  await store.checkIntegrity?.();
  const verdicts: Verdict[] = [];
  for (const source of sources) {
    const verdict = await verify(store, source, (fault) => onFault(source, fault));
    await onVerdict(source, verdict);
    verdicts.push(verdict);
    if (!onTables || !verdict.ok) continue;
    const { verifyDestinations } = await import('../load/verify.js');
    for await (const tables of verifyDestinations(workspace, source)) await onTables(tables);
  }
  return verdicts;
}

export async function compactSource(
  workspace: Workspace,
  source: string,
  { rows }: { rows?: number | undefined },
): Promise<Compacted> {
  await chooseStoredSources(workspace, [source]);
  const store = await workspace.existingStore();
  if (store === undefined) return { merged: 0, into: 0, commits: [] };
  return compact(store, source, { rows, turn: (work) => upkeepTurn(store, source, work) });
}

/** `confirm` is called once the request is known to be valid, and throws to call it off. */
export async function erase(
  workspace: Workspace,
  source: string,
  keys: string[],
  confirm: () => Promise<void>,
): ReturnType<typeof eraseKeys> {
  await chooseStoredSources(workspace, [source]);
  const store = await workspace.existingStore();
  if (store === undefined) throw new WeirError(`Nothing was erased: ${workspace.dir} holds no store.`);
  await confirm();
  return eraseKeys(store, source, keys);
}

/** `confirm` is called once the request is known to be valid, and throws to call it off. */
export async function reset(workspace: Workspace, source: string, confirm: () => Promise<void>): Promise<void> {
  await chooseStoredSources(workspace, [source]);
  await confirm();
  const store = await workspace.existingStore();
  if (store) await resetSource(store, source);
}
