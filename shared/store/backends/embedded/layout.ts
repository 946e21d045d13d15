import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { shardNumber } from '../../shard-name.js';

export const DATABASE_FILE = 'weir.db';

/** Named so that whoever moves or copies `weir.db*` takes it along. */
export const KEYS_FILE = `${DATABASE_FILE}-keys`;

/** A database's log, the log's index, and the database itself. */
export const filesOf = (database: string): string[] => ['-wal', '-shm', ''].map((end) => database + end);

/** What workers in the background log, which may quote URLs and responses. */
export const DETACHED_LOG = 'detached.log';

/** Each live worker's lock and half-written files. */
export const WORKERS_FOLDER = 'workers';

/** Whether the folder has commit files or shards. Another program's `data/` folder is no output. */
export function hasOutput(dir: string): boolean {
  const has = (name: string, isOurs: (file: string) => boolean): boolean =>
    existsSync(join(dir, name)) && readdirSync(join(dir, name), { recursive: true, encoding: 'utf8' }).some(isOurs);
  return has('commits', (file) => /\d\.json$/.test(file)) || has('data', (file) => shardNumber(file) !== undefined);
}

/** Lets a command that only looks leave a folder as it found it. This module does not load SQLite. */
export function embeddedStoreExists(dir: string): boolean {
  return existsSync(join(dir, DATABASE_FILE)) || hasOutput(dir);
}
