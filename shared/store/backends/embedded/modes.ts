// A new store is its owner's alone. Whatever is added later takes the database's permissions, so that an owner who
// opens the store to others with one `chmod -R` need not do so again.
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../../base/errors.js';
import { DATABASE_FILE } from './layout.js';

export interface Modes {
  file: number;
  folder: number;
}

/** Creates the folder and an empty database unless they are there. SQLite gives its log the database's permissions. */
export function prepareRoot(root: string): Modes {
  const database = join(root, DATABASE_FILE);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(database, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  const file = (statSync(database).mode & 0o666) | 0o600;
  // Whoever may read the files may enter the folders.
  return { file, folder: file | ((file & 0o444) >> 2) };
}
