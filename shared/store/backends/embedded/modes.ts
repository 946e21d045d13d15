// A store is its owner's alone. Whatever is added later takes the database's permissions, so that an owner who
// opens the store to others with one `chmod -R` need not do so again.
import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { codeOf } from '../../../base/errors.js';
import { FOLDERS } from '../../layout.js';
import { DATABASE_FILE, DETACHED_LOG, filesOf, KEYS_FILE, WORKERS_FOLDER } from './layout.js';

/** "Weir" in ASCII, as SQLite's `application_id`. Release 0.1.0 set none, and left the permissions to the umask. */
export const APPLICATION_ID = 0x57656972;

/** The root may hold other programs' files too. Closing a folder closes all that is below it. */
const OWN_ENTRIES = [...FOLDERS, WORKERS_FOLDER, DETACHED_LOG, ...filesOf(KEYS_FILE), ...filesOf(DATABASE_FILE)];

export interface Modes {
  file: number;
  folder: number;
}

/** Creates the folder and an empty database unless they are there. SQLite gives its log the database's permissions. */
export function prepareRoot(root: string): void {
  mkdirSync(root, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(join(root, DATABASE_FILE), '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** The permissions for new files and folders. */
export function modesOf(root: string): Modes {
  const file = (statSync(join(root, DATABASE_FILE)).mode & 0o666) | 0o600;
  // Whoever may read the files may enter the folders.
  return { file, folder: file | ((file & 0o444) >> 2) };
}

/** Closes a store that 0.1.0 left readable to everyone. This happens once, so that its owner can open it again. */
export function closeOldStore(db: Database, root: string): void {
  if (db.pragma('application_id', { simple: true }) === APPLICATION_ID) return;
  const { mode, uid } = statSync(join(root, DATABASE_FILE));
  if (uid !== process.getuid?.() || !(mode & 0o200)) return;
  if (mode & 0o004) {
    // A group that may write shares the store, and keeps its rights.
    const taken = mode & 0o020 ? 0o007 : 0o077;
    for (const name of OWN_ENTRIES) {
      try {
        const entry = statSync(join(root, name));
        if (entry.uid === uid) chmodSync(join(root, name), entry.mode & 0o7777 & ~taken);
      } catch (error) {
        // The entry is not there, or its file system, such as exFAT, has no permissions.
        if (!/^(ENOENT|EPERM|ENOTSUP|ENOSYS)$/.test(codeOf(error))) throw error;
      }
    }
  }
  db.pragma(`application_id = ${APPLICATION_ID}`);
}
