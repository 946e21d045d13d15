import { expect, test } from 'vitest';
import { routes } from '../support/origin.js';
import { tagged } from '../support/tagged-page.js';
import { example } from './example.js';

const list = (category: string, name: string, next: string) =>
  `<h1>${category}</h1><div class="card"><h2>${name}</h2><a class="more" href="/p/${name}">More</a></div><a href="${next}">Next</a>`;

const product = (sku: string, price: number) =>
  tagged(`<p class="meta">New. SKU: ${sku}</p><table><tr><th>Height<td>74 cm<tr><th>Weight<td>31.5 kg</table>
    <script type="application/ld+json">{"@type":"Product","offers":[{"price":"${price}"}]}</script>
    <script id="__NEXT_DATA__" type="application/json">{"props":{"pageProps":{"stock":{"left":4}}}}</script>`);

test("joins each card to its product's page, and follows a change on that page alone", async () => {
  const shop = {
    '/list/desks': list('Desks', 'Oak', '/list/lamps'),
    '/list/lamps': list('Lamps', 'Brass', '/list/desks'),
    '/p/Oak': product('D1', 250),
    '/p/Brass': product('L1', 40),
  };
  const { run, rows, origin } = await example('list-and-detail', routes(shop));
  expect(await run()).toMatchObject({ status: 'complete', inserts: 2 });
  shop['/p/Oak'] = product('D1', 199.5);
  expect(await run()).toMatchObject({ status: 'complete', rows: 1 });
  expect((await rows()).at(-1)).toEqual({
    ...{ category: 'Desks', name: 'Oak', sku: 'D1', weight: 31.5, price: 199.5, stock: { left: 4 } },
    _weir: expect.objectContaining({ op: 'update', key: `${origin.url}/p/Oak` }),
  });
});
