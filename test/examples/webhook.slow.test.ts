import { spawn } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { type Handler, html, routes, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { SOON } from '../support/titled-site.js';

const addressIn = (text: unknown) => /Listening at (\S+)/.exec(String(text))?.[1];

test("a signed delivery brings its product's row, once, and a product that is gone is deleted", async () => {
  const product = (price: number) => `<b class="sku">A7</b><i class="price">${price}</i>`;
  const table: Record<string, Handler | string> = { '/p/7': product(10) };
  const shop = await serve(routes(table));
  const project = createProject(undefined, { WEIR_TOKEN: '' });
  cpSync('examples/webhook', project.dir, { recursive: true });
  const command = ['serve', '--listen', '0', '--var', `shop=${shop.url}`];
  expect((await project.exits(2, ...command)).stderr).toContain('WEIR_TOKEN');
  project.env.WEIR_TOKEN = 'made-up-token';
  const { output } = project.start(...command);
  await expect.poll(() => addressIn(output.stderr), SOON).toBeDefined();

  const env = {
    ...project.env,
    WEBHOOK_SECRET: 'made-up-secret',
    PORT: '0',
    SHOP_URL: shop.url,
    WEIR_URL: addressIn(output.stderr),
  };
  const relay = spawn(process.execPath, ['relay.mjs'], { cwd: project.dir, env });
  onTestFinished(() => void relay.kill());
  const relayUrl = addressIn(await once(relay.stdout, 'data')) as string;
  async function deliver(id: string, secret = env.WEBHOOK_SECRET) {
    const body = JSON.stringify({ product: { id: 7 } });
    const headers = { 'x-delivery-id': id, 'x-signature': createHmac('sha256', secret).update(body).digest('hex') };
    return (await fetch(relayUrl, { method: 'POST', headers, body })).status;
  }
  const changes = () =>
    project
      .rows('products')
      .sort((a, b) => a._weir.seq - b._weir.seq)
      .map(({ _weir, price }) => [_weir.op, price]);

  expect([await deliver('0', 'another'), await deliver('1')]).toEqual([401, 202]);
  await expect.poll(changes, SOON).toEqual([['insert', 10]]);
  table['/p/7'] = html('Gone', 410);
  expect([await deliver('1'), await deliver('2')]).toEqual([202, 202]);
  await expect.poll(changes, SOON).toEqual([
    ['insert', 10],
    ['delete', undefined],
  ]);
  expect(shop.hits).toHaveLength(2);
});
