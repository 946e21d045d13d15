// A shop: a home page, shelves of 50 items, and item pages of about 30 kB with some 70 links, most of them repeats.
import { pick, times, words } from './words.mjs';

const SHELF = 50;
const COMMENTS = 46;

const item = (n) => ({
  sku: `item-${n}`,
  title: `${words(n, 3)} & crème – ${n}`,
  price: (199 + pick(n, 50_000)) / 100,
  tags: times(2, (i) => words(n + i + 7, i + 1)),
});

const comment = (n) =>
  `<section class="comment c${n % 9}"><header><b class="author">${words(n, 2)}</b>` +
  `<span class="rating" data-score="${1 + (n % 5)}"></span></header>` +
  `<p>${words(n + 500, 58)} <i>${words(n + 900, 3)}</i></p></section>`;

/**
 * A `bare` shop has the same links and fields and little else, for a benchmark that does not time the parsing. Its SKUs
 * begin with the host, so that copies of it give different rows.
 */
export function shop(count, { etags = false, bare = false } = {}) {
  const shelves = Math.ceil(count / SHELF);
  const shelfLink = (n) => `<li class="menu-entry"><a class="menu-link" href="/shelf/${n}">${words(n, 2)}</a></li>`;
  const menu = `<ul>${times(bare ? Math.min(30, shelves) : 30, (i) => shelfLink(i % shelves)).join('')}</ul>`;
  const state = JSON.stringify({ banner: '<a href="/not-a-link">', copy: words(1, bare ? 1 : 420) });
  const top = Buffer.from(`<script>var state=${state}</script></head><body><nav><a href="/">Shop</a>${menu}</nav>`);
  const bottom = Buffer.from(`<footer>${menu}<a href="tel:+15550100">Call us</a></footer></body></html>`);
  const comments = times(100, (first) => Buffer.from(times(bare ? 0 : COMMENTS, (i) => comment(first + i)).join('')));
  const page = (title, ...parts) =>
    [`<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>${title}</title>`, top, ...parts, bottom].map(
      (part) => (typeof part === 'string' ? Buffer.from(part) : part),
    );

  function itemPage(n, host) {
    const { sku, title, price, tags } = item(n);
    const name = title.replace('&', '&amp;');
    const others = times(8, (i) => `<a href="../item/${pick(n * 8 + i, count)}#comments">Also bought</a>`);
    const facts = `<span class="price">$${price.toFixed(2)}</span><ul class="tags"><li>${tags.join('</li><li>')}</li></ul>`;
    return page(
      name,
      `<article data-sku="${bare ? host : ''}${sku}"><h1>${name}</h1>${facts}`,
      comments[n % 100],
      `${others.join('')}</article>`,
    );
  }

  function shelfPage(n) {
    const links = times(
      Math.min(SHELF, count - n * SHELF),
      (i) => `<li><a href="/item/${n * SHELF + i}">View</a></li>`,
    );
    return page(`Shelf ${n}`, `<ol>${links.join('')}</ol>`);
  }

  function route(path) {
    if (path === '/') return () => page('Shop', `<ul>${times(shelves, shelfLink).join('')}</ul>`);
    const [, kind, number] = path.split('/');
    if (kind === 'item' && number < count) return (host) => itemPage(Number(number), host);
    if (kind === 'shelf' && number < shelves) return () => shelfPage(Number(number));
  }

  const sent = { whole: 0, unchanged: 0 };
  function handle({ url, headers }, response) {
    const render = route(url);
    if (!render) return response.writeHead(404).end();
    const etag = `"${url}"`;
    if (etags && headers['if-none-match'] === etag) {
      sent.unchanged++;
      return response.writeHead(304, { etag }).end();
    }
    sent.whole++;
    const body = Buffer.concat(render(headers.host));
    const head = { 'content-type': 'text/html; charset=utf-8', 'content-length': body.length, ...(etags && { etag }) };
    response.writeHead(200, head).end(body);
  }

  const expected = { count, numberOf: ({ sku }) => Number(sku.slice('item-'.length)), record: item };
  return { pages: count + shelves + 1, handle, sent, expected };
}
