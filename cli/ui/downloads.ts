// A browser saves a large file only from a plain link, which cannot carry a header. The token must stay out of links,
// since browsers keep them in their list of downloads. So the page asks for a link that works once, and not for long.
import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { App } from '../../shared/app/app.js';
import type { FolderFollower } from '../../shared/app/workspace/follow-folder.js';
import type { Calls } from './calls.js';

const LINK_LIFE_MS = 60_000;

type Wanted = Calls['download']['input'];

export interface Downloads {
  /** Gives the link's path. */
  offer(wanted: Wanted): string;
  /** False, with nothing sent, if the path is no link that is on offer. */
  serve(path: string, response: ServerResponse): Promise<boolean>;
}

function sendLines(app: App, { source, latest }: Wanted, response: ServerResponse): Promise<void> {
  return app.lines(source, { latest }, async (lines) => {
    const text = lines.map((line) => `${line}\n`).join('');
    return new Promise((resolve) => response.write(text, (error) => resolve(!error)));
  });
}

async function send(app: App, wanted: Wanted, response: ServerResponse): Promise<void> {
  const { source, format, latest } = wanted;
  const name = `${source}${latest ? '' : '-history'}.${format}`;
  response.setHeader('content-type', 'application/octet-stream');
  response.setHeader('content-disposition', `attachment; filename="${encodeURIComponent(name)}"`);
  if (format === 'jsonl') return void response.end(await sendLines(app, wanted, response));
  // Only its owner can enter this folder.
  const folder = await mkdtemp(join(tmpdir(), 'weir-download-'));
  try {
    // The browser shows the download from now on, while the file is being made.
    response.flushHeaders();
    const { out } = await app.export(source, { format, latest, out: join(folder, name) });
    await pipeline(createReadStream(out), response);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function createDownloads(folder: Pick<FolderFollower, 'use'>): Downloads {
  const offers = new Map<string, Wanted>();
  return {
    offer(wanted) {
      const path = `/download/${randomBytes(24).toString('base64url')}`;
      offers.set(path, wanted);
      setTimeout(() => offers.delete(path), LINK_LIFE_MS).unref();
      return path;
    },
    async serve(path, response) {
      const wanted = offers.get(path);
      if (!wanted) return false;
      offers.delete(path);
      await folder.use((app) => send(app, wanted, response));
      return true;
    },
  };
}
