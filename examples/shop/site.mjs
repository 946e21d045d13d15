// A small tea shop, served on loopback from a list that the demo can change.
import { once } from 'node:events';
import { createServer } from 'node:http';

const PER_PAGE = 3;

export const products = [
  { sku: 'T1', title: 'Sencha', price: 8.5, tags: ['green', 'Japan'] },
  { sku: 'T2', title: 'Assam', price: 6.2, tags: ['black', 'India'] },
  { sku: 'T3', title: 'Tieguanyin', price: 14, tags: ['oolong', 'China'] },
  { sku: 'T4', title: 'Rooibos', price: 4.75, tags: ['herbal', 'South Africa'] },
  { sku: 'T5', title: 'Silver Needle', price: 22.9, tags: ['white', 'China'] },
  { sku: 'T6', title: 'Ceylon', price: 5.4, tags: ['black', 'Sri Lanka'] },
  { sku: 'T7', title: 'Aged Pu-erh', price: 1250, tags: ['dark', 'China'] },
];

function listPage(number) {
  const shown = products.slice((number - 1) * PER_PAGE, number * PER_PAGE);
  const links = shown.map(({ sku, title }) => `<li><a href="/p/${sku}">${title}</a></li>`).join('');
  const next = number * PER_PAGE < products.length ? `<a href="/list/${number + 1}">Next</a>` : '';
  return `<ul>${links}</ul>${next}`;
}

function productPage({ sku, title, price, tags }) {
  return `<main data-sku="${sku}">
    <h1>${title}</h1>
    <p class="price">${price.toLocaleString('en', { style: 'currency', currency: 'USD' })}</p>
    <ul class="tags">${tags.map((tag) => `<li>${tag}</li>`).join('')}</ul>
  </main>
  <a href="/list/1">All teas</a> <a href="/cart">Cart</a>`;
}

function pageAt(path) {
  const [, folder, name] = path.split('/');
  if (path === '/') return '<a href="/list/1">All teas</a>';
  if (folder === 'list') return listPage(Number(name));
  const product = folder === 'p' && products.find(({ sku }) => sku === name);
  return product && productPage(product);
}

export async function serveShop() {
  const server = createServer((request, response) => {
    const page = pageAt(request.url);
    response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
    response.end(`<!doctype html><title>Tea shop</title>${page || 'Not found'}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
