// A site and an API that change between runs, and that know each row which those changes must give.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Chance } from '../simulation/chance.js';

export const SOURCES = ['pages', 'orders'] as const;
export type Source = (typeof SOURCES)[number];

export const USUAL_SIZE = { pages: 120, orders: 300 };
const LINKS_A_LIST = 20;
const ORDERS_A_PAGE = 25;

interface Item {
  id: number;
  version: number;
  /** The round in which it last changed. */
  round: number;
}

/** No record returns to an earlier version, so this names one row. */
export const changeOf = (key: string | number, op: string, version: unknown) => `${key} ${op} ${version ?? ''}`.trim();

const timeOf = (round: number) => new Date(Date.UTC(2020, 0, 1, round)).toISOString();
const linksTo = (paths: string[]) => paths.map((path) => `<a href="${path}">link</a>`).join('');

export async function changingOrigins(chance: Chance, size = USUAL_SIZE) {
  const live: Record<Source, Map<number, Item>> = { pages: new Map(), orders: new Map() };
  const owed: Record<Source, string[]> = { pages: [], orders: [] };
  let [round, lastId] = [0, 0];

  /** Each record changes once at most, since a version that no run has seen is never written. */
  function change(): void {
    round++;
    for (const source of SOURCES) {
      for (const item of [...live[source].values()]) {
        if (source === 'pages' && chance.odds(0.05)) {
          live.pages.delete(item.id);
          owed.pages.push(changeOf(item.id, 'delete', undefined));
        } else if (chance.odds(0.4)) {
          Object.assign(item, { version: item.version + 1, round });
          owed[source].push(changeOf(item.id, 'update', item.version));
        }
      }
      for (let added = 0; added < 3 || live[source].size < size[source]; added++) {
        live[source].set(++lastId, { id: lastId, version: 1, round });
        owed[source].push(changeOf(lastId, 'insert', 1));
      }
    }
  }

  function ordersAt({ searchParams }: URL): string {
    const [since, after] = [searchParams.get('since') ?? '', Number(searchParams.get('after'))];
    const rest = [...live.orders.values()]
      .map(({ id, version, round }) => ({ id, version, updated: timeOf(round) }))
      .filter(({ id, updated }) => id > after && updated >= since);
    return JSON.stringify({ data: rest.slice(0, ORDERS_A_PAGE), more: rest.length > ORDERS_A_PAGE });
  }

  function pageAt({ pathname }: URL): string | undefined {
    const [, kind, number] = pathname.split('/');
    const ids = [...live.pages.keys()];
    const listOf = (id: number) => `/list/${Math.floor(id / LINKS_A_LIST)}`;
    if (kind === '') return linksTo([...new Set(ids.map(listOf))]);
    if (kind === 'list') return linksTo(ids.filter((id) => listOf(id) === pathname).map((id) => `/item/${id}`));
    const item = live.pages.get(Number(number));
    return item && `<h1>${item.id}</h1><p>${item.version}</p>`;
  }

  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '/', 'http://origin');
    if (url.pathname === '/orders') return response.end(ordersAt(url));
    const page = pageAt(url);
    if (page === undefined) return response.writeHead(404).end();
    const etag = `"${page.replace(/\D+/g, '-')}"`;
    if (request.headers['if-none-match'] === etag) return response.writeHead(304).end();
    return response.writeHead(200, { 'content-type': 'text/html', etag }).end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const config = {
    name: 'kills',
    defaults: { rate: 'unlimited', key: 'id', shards: { rows: 20 } },
    sources: {
      pages: {
        type: 'site',
        start: [`${url}/`],
        extract: [{ match: '/item/*', fields: { id: 'h1', version: 'p' } }],
        deletes: true,
        archive: true,
      },
      orders: {
        type: 'api',
        request: { url: `${url}/orders` },
        records: 'data',
        paginate: { type: 'after', param: 'after', hasMorePath: 'more' },
        incremental: { field: 'updated', param: 'since' },
      },
    },
  };
  const close = () => void server.close().closeAllConnections();
  return { server, config, owed, change, close, liveKeys: (source: Source) => [...live[source].keys()].map(String) };
}

export type Origins = Awaited<ReturnType<typeof changingOrigins>>;
