import { resolve } from 'node:path';
import type { Project } from '../library/project.js';
import { UsageError } from '../shared/base/errors.js';
import { loadConfigFile } from '../shared/config/load.js';
import type { EmbeddedStore } from '../shared/store/backends/embedded/open.js';
import type { OpenOptions } from '../shared/store/backends/embedded/schema.js';
import type { Store } from '../shared/store/ports/store.js';
import type { Flags } from './command-line.js';
import { createOutput, type Output } from './print/output.js';
import { savedCrawl } from './saved-crawl.js';

/** With `--aws` there is no worker: the stack's functions do the work. */
export type OpenStore = Store &
  Partial<Pick<EmbeddedStore, 'worker' | 'checkIntegrity' | 'waitOutLocks'>> & { close(): void };

export interface CommandContext {
  flags: Flags;
  out: Output;
  /** The embedded store's folder, absolute. */
  dir: string;
  project(options?: { needsSecrets: boolean }): Promise<Project>;
  store(options?: OpenOptions): Promise<OpenStore>;
  /** For commands that only look, and so must not leave a new folder behind. */
  existingStore(options?: OpenOptions): Promise<OpenStore | undefined>;
}

export function refuseAws({ flags }: CommandContext, reason: string): void {
  if (flags.aws) throw new UsageError(`--aws does not apply here: ${reason}`);
}

/** The config and the store are opened when they are first asked for, and the store is closed at the end. */
export async function withContext<T>(flags: Flags, command: (context: CommandContext) => Promise<T>): Promise<T> {
  const dir = resolve(flags.dir ?? '.weir');
  let project: Promise<Project> | undefined;
  let store: OpenStore | undefined;

  async function loadProject(needsSecrets: boolean): Promise<Project> {
    const file = (await savedCrawl(flags, dir)) ?? (await loadConfigFile(flags.config, process.cwd()));
    return (await import('../library/project.js')).openProject(file, needsSecrets);
  }

  async function openStore(options?: OpenOptions): Promise<OpenStore> {
    if (!flags.aws)
      return (await import('../shared/store/backends/embedded/open.js')).openEmbedded(dir, undefined, options);
    const { outline } = await context.project();
    const { deployedOpener } = await import('../library/deployed-stack.js');
    return (await deployedOpener(outline))();
  }

  const context: CommandContext = {
    flags,
    dir,
    out: createOutput(flags.json ?? false, flags.logFormat === 'json'),
    project: (options) => (project ??= loadProject(options?.needsSecrets ?? false)),
    store: async (options) => (store ??= await openStore(options)),
    async existingStore(options) {
      const { embeddedStoreExists } = await import('../shared/store/backends/embedded/layout.js');
      return flags.aws || embeddedStoreExists(dir) ? context.store(options) : undefined;
    },
  };
  try {
    return await command(context);
  } finally {
    context.out.live([]);
    store?.close();
  }
}
