// Takes up a changed config in a process that goes on, and keeps the last good one if the new one is faulty.
//
// The files are polled. Change events would miss a file that is replaced through a link, as in a Kubernetes ConfigMap,
// or that is on a network disk.
import { stat } from 'node:fs/promises';
import { messageOf, UsageError } from '../../base/errors.js';
import { locationParameter } from '../../config/stack-name.js';
import { systemClock } from '../../store/ports/clock.js';
import type { Project } from './project.js';
import type { LoadedProject, Workspace } from './workspace.js';

const POLL_MS = 500;
/** A faulty config is read again after this many polls, since its fault may be in a secret or in a file not yet known. */
const POLLS_WHILE_FAULTY = 6;

export interface WatchOptions<Prepared> {
  signal: AbortSignal;
  /** Checks the new config further, as by reading its secrets. If this throws, the config counts as faulty. */
  prepare?: ((project: LoadedProject) => Promise<Prepared>) | undefined;
  /** From now on every operation uses this config. It also says that an earlier fault is mended. */
  onChange(project: Project, prepared: Prepared | undefined): unknown;
  /** The last good config stays in force. The same fault is not reported twice in a row. */
  onFault(message: string): void;
  /** The config in force was still the one in the files at this time. */
  onCurrent?: ((at: number) => void) | undefined;
  pollMs?: number | undefined;
}

/** What `stat` says of the files, as text that changes when one does, and when the latest change was. */
async function stampOf(files: readonly string[]): Promise<{ text: string; changedAt: number }> {
  // A file that is missing or unreadable is a state like any other. Reading the config then reports it.
  const found = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return {
    text: found.map((each) => each && [each.ino, each.size, each.mtimeMs, each.ctimeMs].join(':')).join(),
    changedAt: found.reduce((latest, each) => Math.max(latest, each?.ctimeMs ?? 0), 0),
  };
}

function refuseOtherStack(old: Project, next: Project): void {
  const placeOf = ({ outline }: Project): string => `${locationParameter(outline)} ${outline.aws.region}`;
  if (placeOf(old) !== placeOf(next))
    throw new UsageError('The config now names another stack. Start the command again to work on that one.');
}

/** Goes on until the signal aborts. */
export async function watchProject<Prepared>(workspace: Workspace, options: WatchOptions<Prepared>): Promise<void> {
  const { signal, prepare, onChange, onFault, onCurrent, pollMs = POLL_MS } = options;
  let project = await workspace.project();
  /** The stamp of the files as they were last read. It is absent if one changed while they were being read. */
  let read: string | undefined;
  let seen: string | undefined;
  let fault: { message: string; polls: number } | undefined;
  let edition = 0;

  async function stampAsRead(): Promise<void> {
    const { text, changedAt } = await stampOf(project.watched.files);
    read = changedAt > project.watched.readAt && changedAt <= Date.now() + 1 ? undefined : text;
    seen = text;
  }

  async function reload(): Promise<void> {
    let prepared: Prepared | undefined;
    try {
      project = await workspace.reload(edition, async (next) => {
        if (workspace.aws) refuseOtherStack(project, next);
        prepared = await prepare?.(next);
      });
    } catch (error) {
      const message = messageOf(error);
      if (message !== fault?.message) onFault(message);
      fault = { message, polls: 0 };
      return;
    }
    fault = undefined;
    await stampAsRead();
    await onChange(project, prepared);
  }

  await stampAsRead();
  for (await systemClock.sleep(pollMs, signal); !signal.aborted; await systemClock.sleep(pollMs, signal)) {
    const at = Date.now();
    const { text } = await stampOf(project.watched.files);
    if (text === read && !fault) onCurrent?.(at);
    // An editor may be half way through saving, so the files must stand still for one poll.
    const isStill = text === seen;
    seen = text;
    if (!isStill) continue;
    const hasChanged = text !== read;
    if (hasChanged) edition++;
    read = text;
    if (hasChanged || (fault && ++fault.polls >= POLLS_WHILE_FAULTY)) await reload();
  }
}
