import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { open, realpath, rename, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError, WeirError } from '../errors.js';

const statOf = (path: string) => stat(path).catch(() => undefined);

/** Where the bytes go, past any link, and the permissions of the file that they replace. */
async function findTarget(path: string): Promise<{ target: string; mode?: number }> {
  const old = await statOf(path);
  if (old === undefined) {
    if ((await statOf(dirname(path)))?.isDirectory()) return { target: path };
    throw new UsageError(`Cannot write ${path}: there is no folder ${dirname(path)}.`);
  }
  if (!old.isFile()) throw new UsageError(`Cannot write ${path}: it is a folder or a device. Name a file.`);
  const target = await realpath(path);
  // SQLite would apply the old database's journal to the new one.
  for (const journal of [`${target}-wal`, `${target}-journal`]) {
    if ((await statOf(journal))?.size)
      throw new UsageError(`Cannot replace ${path} while ${journal} is there. Close the program that has it open.`);
  }
  return { target, mode: old.mode & 0o777 };
}

/** Lets `write` fill a hidden file beside `path`, which takes its place only once it is whole and on the disk. */
export async function writeWhole<T>(path: string, write: (draft: string) => Promise<T>): Promise<T> {
  const { target, mode } = await findTarget(path);
  const draft = join(dirname(target), `.weir-export-${randomBytes(6).toString('hex')}.tmp`);
  const discard = (): void => rmSync(draft, { force: true });
  process.once('exit', discard);
  try {
    const file = await open(draft, 'wx', mode === undefined ? undefined : 0o600);
    try {
      const result = await write(draft);
      if (mode !== undefined) await file.chmod(mode);
      await file.sync();
      await file.close();
      await rename(draft, target);
      return result;
    } finally {
      await file.close();
    }
  } catch (error) {
    const isFromDisk = error instanceof Error && ('syscall' in error || error.name === 'SqliteError');
    throw isFromDisk ? new WeirError(`Cannot write ${path}: ${messageOf(error)}`, { cause: error }) : error;
  } finally {
    process.off('exit', discard);
    discard();
  }
}
