// For a process that looks at the embedded store for days. If the folder is deleted and made anew meanwhile, an open
// database would go on reading the deleted file.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DATABASE_FILE } from '../../store/backends/embedded/layout.js';
import type { App } from '../app.js';

export interface FolderFollower {
  /** Calls `work` with an app on the store that is in the folder now. */
  use<T>(work: (app: App) => Promise<T>): Promise<T>;
  close(): void;
}

export function followFolder(origin: App): FolderFollower {
  // No other file can have the number of one that is still open.
  const fileNow = (): bigint | undefined =>
    statSync(join(origin.dir, DATABASE_FILE), { bigint: true, throwIfNoEntry: false })?.ino;
  let current = { app: origin.fork(), file: fileNow(), users: 0 };

  return {
    async use(work) {
      const file = fileNow();
      if (file !== current.file) {
        if (current.users === 0) current.app.close();
        current = { app: origin.fork(), file, users: 0 };
      }
      const used = current;
      used.users++;
      try {
        return await work(used.app);
      } finally {
        if (--used.users === 0 && used !== current) used.app.close();
      }
    },
    close: () => current.app.close(),
  };
}
