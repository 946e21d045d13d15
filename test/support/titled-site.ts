// A site whose home page links to pages that each have a title, and a source that reads them.
import { type Handler, links, routes, serve } from './origin.js';

export const NO_RETRIES = { network: [], server: [], parse: [], empty: [], tiers: [] };

/** Pages are at /t/<name>. `table` is read for each request, so a test may change it. */
export async function titledSite(pages: number | Record<string, Handler | string>, options: object = {}) {
  const named =
    typeof pages === 'number' ? Array.from({ length: pages }, (_, n) => [n, `<h1>${n}</h1>`]) : Object.entries(pages);
  const table: Record<string, Handler | string> = Object.fromEntries(named.map(([name, page]) => [`/t/${name}`, page]));
  table['/'] = links(Object.keys(table));
  const origin = await serve(routes(table));
  const source = {
    type: 'site',
    start: [`${origin.url}/`],
    extract: [{ match: '/t/*', fields: { title: 'h1' } }],
    rate: 'unlimited',
    retry: NO_RETRIES,
    ...options,
  };
  return { ...origin, table, source };
}

export const titlesOf = (rows: { title: string }[]) => rows.map((row) => row.title).sort();

/** A page that answers only once it is released. */
export function heldPage(title: string) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const page: Handler = async (_request, response) => {
    await released;
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<h1>${title}</h1>`);
  };
  return { page, release };
}

export const SOON = { timeout: 30_000, interval: 20 };
