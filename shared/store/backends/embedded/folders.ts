import { closeSync, fsync, openSync } from 'node:fs';
import { mkdir, rmdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../../../base/errors.js';

const MAX_FOLDER_RACES = 20;

export async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/**
 * Syncs and closes. Only the sync goes to the thread pool: each trip there lasts a turn of the event loop, which in a busy
 * crawl is far longer than opening or closing a file.
 */
export function syncAndClose(descriptor: number): Promise<void> {
  return promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}

/** Makes the folder's entries durable. One that has gone since has none to keep. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  try {
    await syncAndClose(openSync(folder, 'r'));
  } catch (error) {
    // Some network and virtual file systems cannot sync a folder.
    if (!/^(ENOENT|EINVAL|ENOTSUP)$/.test(codeOf(error))) throw error;
  }
}

async function makeFolder(folder: string, mode: number): Promise<void> {
  const first = await unlessMissing(mkdir(folder, { recursive: true, mode }));
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** Runs `create` until the file's folder is there for it: another worker may prune that folder at any moment. */
export async function createDurably(
  file: string,
  folderMode: number,
  create: () => Promise<boolean>,
): Promise<boolean> {
  for (let races = 0; ; races++) {
    try {
      const created = await create();
      if (created) await syncFolder(dirname(file));
      return created;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' || races === MAX_FOLDER_RACES) throw error;
      await makeFolder(dirname(file), folderMode);
    }
  }
}

/** Removes the folder and its parents while they are empty, short of the root's own children such as `data/`. */
export async function pruneFolder(folder: string, root: string): Promise<void> {
  let at = folder;
  try {
    for (; at !== root && dirname(at) !== root; at = dirname(at)) await rmdir(at);
  } catch {
    // It is not empty, or another worker was quicker.
  }
  await syncFolder(at);
}
