import { changeHead, readHead, stopRun } from '../../engine/state/head.js';
import { sendMessages } from '../../engine/state/messages.js';
import { acceptFill } from '../../engine/state/vitals/fill-history.js';
import type { Store } from '../../store/ports/store.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

/** Workers finish their open requests and start no more. Everything stays where it is. */
export async function pauseSource(store: Store, source: string): Promise<void> {
  await changeHead(store, source, (head) => (head.paused ? undefined : { ...head, paused: true }));
}

export async function resumeSource(store: Store, source: string): Promise<void> {
  await changeHead(store, source, (head) => (head.paused ? { ...head, paused: undefined } : undefined));
  await sendMessages(store.queue, [{ type: 'keep', source }]);
}

/** Ends the open run, and gives its id. A keeper then seals what was fetched and drops what was not. */
export async function cancelRun(store: Store, source: string): Promise<string | undefined> {
  const { open } = await readHead(store, source);
  if (open === undefined) return undefined;
  await stopRun(store, source, open.id, { why: 'cancelled', reason: 'The run was cancelled.' });
  await sendMessages(store.queue, [{ type: 'keep', source }]);
  return open.id;
}

export async function pause(workspace: Workspace, source: string): Promise<void> {
  await chooseStoredSources(workspace, [source]);
  await pauseSource(await workspace.store(), source);
}

export async function resume(workspace: Workspace, source: string): Promise<void> {
  await chooseStoredSources(workspace, [source]);
  await resumeSource(await workspace.store(), source);
}

/** Takes the fields that have turned mostly null as normal, so that they no longer make the sources unhealthy. */
export async function acceptFields(workspace: Workspace, names: readonly string[]): Promise<void> {
  const store = await workspace.existingStore();
  for (const source of await chooseStoredSources(workspace, names)) if (store) await acceptFill(store, source);
}
