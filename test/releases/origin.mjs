// The site and the API that the stored releases were written from. What it serves on days 1 to 3 must never change.
import { once } from 'node:events';
import { createServer } from 'node:http';

/** A store holds its URLs, so the port is fixed. It lies below those that the system hands out. */
const PORT = 28417;
export const ORIGIN = `http://127.0.0.1:${PORT}`;

const ORDERS_A_PAGE = 2;
const PAGES = {
  1: { a: 'Anvil', b: 'Bellows', c: 'Chisel', d: 'Drill', e: 'Easel' },
  2: { a: 'Anvil', b: 'Bellows, größer', d: 'Drill', e: 'Easel' },
  3: { a: 'Anvil', b: 'Bellows, größer', e: 'Easel, oak', f: 'File' },
};
/** The day on which each order, from id 1, is made and last changed. */
const ORDERS = [[1, 3], [1], [1], [2], [2], [2], [2], [2], [3]];

const linksTo = (paths) => paths.map((path) => `<a href="${path}">link</a>`).join('');

function ordersOn(day, query) {
  const rest = ORDERS.map((days, at) => ({ id: at + 1, day: days.findLast((then) => then <= day) }))
    .filter((order) => order.day)
    .map(({ id, day }) => ({ id, total: id * 10.5 + day, updated: `2024-01-0${day}T0${id}:00:00Z` }))
    .filter(({ id, updated }) => id > Number(query.get('after')) && updated >= (query.get('since') ?? ''));
  return JSON.stringify({ data: rest.slice(0, ORDERS_A_PAGE), more: rest.length > ORDERS_A_PAGE });
}

function answerOn(day, { pathname, searchParams }) {
  const [, section, name] = pathname.split('/');
  if (section === 'orders') return [200, ordersOn(day, searchParams)];
  if (section === 'tags') return [200, '[{"id":"x","n":12345678901234567890},{"id":"y","n":{"b":1.50,"a":null}}]'];
  if (section === 'shop' && !name) return [200, linksTo(Object.keys(PAGES[day]))];
  if (section === 'shop' && PAGES[day][name]) return [200, `<h1>${PAGES[day][name]}</h1><p>${name}</p>`];
  if (section === 'notes' && !name) return [200, linksTo(['sound', 'forbidden', 'down'])];
  if (section !== 'notes') return [404, ''];
  return [(day < 3 && { forbidden: 403, down: 500 }[name]) || 200, `<h1>${name}</h1>`];
}

/** Set `day` to move it on. `log` has each request but those for robots.txt, as `<status> <path and query>`. */
export async function startOrigin(day) {
  const server = createServer((request, response) => {
    const [code, body] = answerOn(origin.day, new URL(request.url, ORIGIN));
    const etag = `"${Buffer.from(body).toString('hex')}"`;
    const isPage = body.startsWith('<');
    const status = code === 200 && request.headers['if-none-match'] === etag ? 304 : code;
    if (request.url !== '/robots.txt') origin.log.push(`${status} ${decodeURIComponent(request.url)}`);
    response.writeHead(status, isPage ? { 'content-type': 'text/html', etag } : {}).end(body);
  });
  const close = () => new Promise((closed) => server.close(closed).closeAllConnections());
  const origin = { day, log: [], server, close };
  await once(server.listen(PORT, '127.0.0.1'), 'listening');
  return origin;
}
