import { json } from 'node:stream/consumers';
import { type Handler, type Origin, serve } from './origin.js';

export const HOOK_SECRET = 'made-up-hook-secret';

/** A webhook that answers `status`, and keeps what it has accepted. `take` gives what came since it was last called. */
export async function webhook(open: (handler: Handler) => Promise<Origin> = serve) {
  const notes: { text: string; source: string; event: string; summary: { status: string } }[] = [];
  const hook = { status: 200, notes, take: () => notes.splice(0) };
  const { url, hits, close } = await open(async (request, response) => {
    const note = request.method === 'POST' && (await json(request));
    if (note && hook.status === 200) notes.push(note as (typeof notes)[number]);
    response.writeHead(hook.status).end('ok');
  });
  return Object.assign(hook, { url: `${url}/services/${HOOK_SECRET}`, hits, close });
}
