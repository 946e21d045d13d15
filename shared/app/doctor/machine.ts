// The checks of `weir doctor` on this machine. None sends a request to a source, or creates a store.

import { counted } from '../../base/display.js';
import { messageOf } from '../../base/errors.js';
import { requireWritable } from '../../base/writable.js';
import { refuseStaleIndex } from '../../output/stale-index.js';
import { settingsOf } from '../load/load.js';
import { checkProject } from '../workspace/check.js';
import type { Project } from '../workspace/project.js';
import type { Workspace } from '../workspace/workspace.js';
import { browserProbes } from './browser.js';
import { destinationProbes } from './destinations.js';
import { type Check, type Diagnosis, type Probe, runChecks, type Verdict } from './probe.js';
import { secretProbes } from './secrets.js';
import { webhookProbes } from './webhooks.js';

interface Machine {
  workspace: Workspace;
  /** Absent if the config does not load, which the `config` check reports. */
  project: Project | undefined;
}

async function tryDriver(): Promise<string> {
  const { openSqlite } = await import('../../store/sqlite/open.js');
  const db = openSqlite(':memory:');
  const version = db.prepare('SELECT sqlite_version()').pluck().get();
  db.close();
  return `SQLite ${version} runs on Node ${process.versions.node}.`;
}

async function tryConfig(workspace: Workspace): Promise<string> {
  const { file, sources } = await checkProject(workspace);
  return `${file} is valid, with ${counted(sources.length, 'source')}.`;
}

async function tryStore({ workspace, project }: Machine): Promise<Verdict | string> {
  try {
    await requireWritable(workspace.dir);
  } catch (error) {
    return {
      status: 'failed',
      message: messageOf(error),
      remedy: 'Choose a folder that you may write in, with --dir.',
    };
  }
  const store = await workspace.existingStore();
  if (!store) return 'The first run can create it.';
  for (const source of Object.keys(project?.outline.sources ?? {})) await refuseStaleIndex(store, source);
  return 'It opens, and is up to date with its output.';
}

function secrets({ project }: Machine): Probe[] {
  return project ? secretProbes(project.outline.secrets, project.lookup, 'Set that variable in this shell.') : [];
}

async function destinations({ workspace, project }: Machine): Promise<Probe[]> {
  const names = Object.keys(project?.outline.destinations ?? {});
  if (!project || names.length === 0) return [];
  const config = await project.resolve([], names);
  const ifUnreachable = "Check the URL's host and port, and that the server takes connections from this machine.";
  return destinationProbes(Object.values(config.destinations), {
    ...(await settingsOf(workspace, config)),
    ifUnreachable,
  });
}

async function webhooks({ workspace, project }: Machine): Promise<Probe[]> {
  // The `config` and `store` checks report why either of these fails.
  const config = await project?.resolve(undefined, []).catch(() => undefined);
  return config ? webhookProbes(config, await workspace.existingStore().catch(() => undefined), false) : [];
}

/** In the order in which they are printed. A new check is one line here. */
const CHECKS: Record<string, Check<Machine>> = {
  driver: () => [{ subject: 'better-sqlite3', run: tryDriver }],
  config: ({ workspace }) => [{ subject: '', run: () => tryConfig(workspace) }],
  browser: ({ project }) => browserProbes(project),
  secret: secrets,
  store: (machine) => [{ subject: machine.workspace.dir, run: () => tryStore(machine) }],
  destination: destinations,
  notify: webhooks,
};

export async function diagnoseMachine(workspace: Workspace): Promise<Diagnosis[]> {
  // The workspace keeps a failure to load, and gives it again to the `config` check.
  const project = await workspace.project().catch(() => undefined);
  return runChecks(CHECKS, { workspace, project });
}
