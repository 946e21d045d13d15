import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const DATABASE_FILE = 'weir.db';

/** Each live worker's lock and half-written files. */
export const WORKERS_FOLDER = 'workers';

/** Lets a command that only looks leave a folder as it found it. This module does not load SQLite. */
export function embeddedStoreExists(dir: string): boolean {
  return [DATABASE_FILE, 'commits'].some((name) => existsSync(join(dir, name)));
}
