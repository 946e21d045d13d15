import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { open, realpath, rename, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError, WeirError } from '../../base/errors.js';

/** For a format whose files hold more than one export. */
export interface Merger {
  /** Whether this existing file is one to merge into. Any other is replaced. */
  accepts(target: string): Promise<boolean>;
  /** Changes the target wholly or not at all. */
  merge(draft: string, target: string): void;
}

// A path that cannot be examined counts as absent. Whatever is wrong with it is reported when the file is written.
const statOf = (path: string) => stat(path).catch(() => undefined);

/** The file to write, with symbolic links resolved, and the permissions of the file that it replaces. */
async function findTarget(path: string, merger?: Merger): Promise<{ target: string; mode?: number; merges?: true }> {
  const old = await statOf(path);
  if (old === undefined) {
    if ((await statOf(dirname(path)))?.isDirectory()) return { target: path };
    throw new UsageError(`Cannot write ${path}: there is no folder ${dirname(path)}.`);
  }
  if (!old.isFile()) throw new UsageError(`Cannot write ${path}: it is a folder or a device. Name a file.`);
  const target = await realpath(path);
  const mode = old.mode & 0o777;
  if (await merger?.accepts(target)) return { target, mode, merges: true };
  // SQLite would apply the old database's journal to the new one.
  for (const journal of [`${target}-wal`, `${target}-journal`]) {
    if ((await statOf(journal))?.size)
      throw new UsageError(`Cannot replace ${path} while ${journal} is there. Close the program that has it open.`);
  }
  return { target, mode };
}

/** Lets `write` fill a hidden file beside `path`, which takes its place, or is merged into it, only once it is whole. */
export async function writeWhole<T>(path: string, write: (draft: string) => Promise<T>, merger?: Merger): Promise<T> {
  const { target, mode } = await findTarget(path, merger);
  const draft = join(dirname(target), `.weir-export-${randomBytes(6).toString('hex')}.tmp`);
  const discard = (): void => rmSync(draft, { force: true });
  process.once('exit', discard);
  try {
    const file = await open(draft, 'wx', mode === undefined ? undefined : 0o600);
    try {
      const result = await write(draft);
      // Another export may have made the file meanwhile.
      if (merger && (await findTarget(path, merger)).merges) {
        merger.merge(draft, target);
        return result;
      }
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
