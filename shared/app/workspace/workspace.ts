// A project and its store, each opened when it is first asked for. Every operation of the service API takes one.
import { resolve } from 'node:path';
import type { Selection } from '../../config/environment.js';
import type { EmbeddedStore } from '../../store/backends/embedded/open.js';
import type { OpenOptions } from '../../store/backends/embedded/schema.js';
import type { Store } from '../../store/ports/store.js';
import type { Project } from './project.js';

export interface WorkspaceOptions {
  /** A config, or the path of its file or folder. By default, the `weir.config.*` of the working folder. */
  config?: object | string | undefined;
  /** The embedded store's folder. By default, `.weir`. */
  dir?: string | undefined;
  /** Use the deployed stack, and not the embedded store. */
  aws?: boolean | undefined;
  /** The profile and the variables. A profile's embedded store is `profiles/<name>/` within `dir`. */
  selection?: Selection | undefined;
  /** In a folder with no config, use the one that `weir crawl` saved. */
  orSavedCrawl?: boolean | undefined;
}

/** A deployed store has none of the embedded store's extras: the stack's functions do the work. */
export type OpenStore = Store &
  Partial<Pick<EmbeddedStore, 'worker' | 'checkIntegrity' | 'waitOutLocks'>> & { close(): void };

type StoreOpener = (options?: OpenOptions) => OpenStore;

export interface LoadedProject extends Project {
  /** The files that the project was read from, and a time before the first of them was read. */
  watched: { files: string[]; readAt: number };
}

export interface Workspace {
  aws: boolean;
  /** The embedded store's folder, absolute. */
  dir: string;
  /** With `needsSecrets`, an error in the config also names the environment variables that are unset. */
  project(options?: { needsSecrets: boolean }): Promise<LoadedProject>;
  /** Reads the config and its env files again. If that or `check` throws, the project stays as it was. */
  reload(edition: number, check: (project: LoadedProject) => Promise<void>): Promise<LoadedProject>;
  /** Finds the store without opening or creating it. Rejects if the stack is not deployed. */
  connect(): Promise<unknown>;
  /** Creates the embedded store if there is none. */
  store(options?: OpenOptions): Promise<OpenStore>;
  /** For operations that only look, and so must not leave a new folder behind. */
  existingStore(options?: OpenOptions): Promise<OpenStore | undefined>;
  /** Shares the project, and opens the store for itself. */
  fork(): Workspace;
  close(): void;
}

export function openWorkspace({
  config,
  dir: given,
  aws = false,
  orSavedCrawl,
  selection,
}: WorkspaceOptions): Workspace {
  const dir = resolve(given ?? '.weir', ...(selection?.profile ? ['profiles', selection.profile] : []));
  let loaded: Promise<LoadedProject> | undefined;
  let current = selection;
  let opener: Promise<StoreOpener> | undefined;

  async function load(needsSecrets: boolean, selection = current, readAt = Date.now()): Promise<LoadedProject> {
    const { loadProject } = await import('./project.js');
    const crawlDir = orSavedCrawl && !aws ? dir : undefined;
    const project = await loadProject(config, { needsSecrets, selection, crawlDir });
    const own = typeof config === 'object' ? [] : [project.file, ...(project.inputs ?? [])];
    return { ...project, watched: { files: [...own, ...(selection?.envFiles ?? [])], readAt } };
  }

  const reload: Workspace['reload'] = async (edition, check) => {
    const readAt = Date.now();
    const again = await current?.reread?.();
    const selection = { ...(again?.selection ?? current), edition };
    try {
      const next = await load(false, selection, readAt);
      await check(next);
      [current, loaded] = [selection, Promise.resolve(next)];
      return next;
    } catch (error) {
      again?.undo();
      throw error;
    }
  };

  async function findStore(): Promise<StoreOpener> {
    if (aws) {
      const { outline } = await project();
      return (await import('./deployed-stack.js')).deployedOpener(outline);
    }
    const { openEmbedded } = await import('../../store/backends/embedded/open.js');
    return (options) => openEmbedded(dir, undefined, options);
  }

  const project: Workspace['project'] = (options) => (loaded ??= load(options?.needsSecrets ?? false));
  const connect = (): Promise<StoreOpener> => (opener ??= findStore());

  function fork(): Workspace {
    let opened: OpenStore | undefined;
    async function store(options?: OpenOptions): Promise<OpenStore> {
      const open = await connect();
      opened ??= open(options);
      return opened;
    }
    async function existingStore(options?: OpenOptions): Promise<OpenStore | undefined> {
      const { embeddedStoreExists } = await import('../../store/backends/embedded/layout.js');
      return aws || embeddedStoreExists(dir) ? store(options) : undefined;
    }
    return { aws, dir, project, reload, connect, store, existingStore, fork, close: () => opened?.close() };
  }
  return fork();
}
