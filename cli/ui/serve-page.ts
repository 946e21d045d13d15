import type { Server } from 'node:http';
import type { App } from '../../shared/app/app.js';
import { followFolder } from '../../shared/app/workspace/follow-folder.js';
import { createDownloads } from './downloads.js';
import type { Session } from './handlers.js';
import { uiServer } from './server.js';
import { createWorkers } from './workers.js';

export interface PageServer {
  /** It is not yet listening. */
  server: Server;
  token: string;
  /** Keeps to the config as it is saved until the signal aborts, and then stops the runs that the page started. */
  runUntil(signal: AbortSignal): Promise<void>;
}

export function createPageServer(app: App, options: Pick<Session, 'flags' | 'named' | 'log'>): PageServer {
  const folder = followFolder(app);
  const workers = createWorkers(options.flags);
  const config: Session['config'] = { version: 0, fault: null };
  return {
    ...uiServer(folder, { ...options, config, workers, downloads: createDownloads(folder) }),
    async runUntil(signal) {
      await app.watchProject({
        signal,
        onChange: () => Object.assign(config, { version: config.version + 1, fault: null }),
        onFault(message) {
          config.fault = message;
          options.log('warn', `The changed config is faulty, so the last good one stays in force. ${message}`);
        },
      });
      await workers.stop();
      folder.close();
    },
  };
}
