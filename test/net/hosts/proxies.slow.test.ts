// Proxies as a user meets them: the built command, and real servers.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { html, reply, routes, serve } from '../../support/origin.js';
import { createProject, jsonLines } from '../../support/project.js';
import { titledSite } from '../../support/titled-site.js';
import { proxyTo } from './proxy-server.js';

const JSON_TYPE = { 'content-type': 'application/json' };

test("a provider's proxies carry everything, robots.txt too, and their passwords are stored nowhere", async () => {
  const site = await titledSite(30);
  const [good, picky, gone] = [
    await proxyTo(site, 'me:right-pass'),
    await proxyTo(site, 'me:other'),
    await proxyTo(site),
  ];
  await gone.close();
  const list = [good, picky, gone].map(({ url }) => `${new URL(url).host}:me:right-pass`).join('\r\n');
  const provider = await serve(reply(list));
  const from = provider.url.replace('//', '//customer:list-pass@');
  const project = createProject({ sources: { s: { ...site.source, proxies: { from } } } }, { WEIR_DEBUG: '1' });

  const { stdout, stderr } = await project.ok('run', '--json');
  expect(jsonLines(stdout)).toMatchObject([{ status: 'complete', rows: 30, errors: 0 }]);
  expect([...site.robotsHits, ...site.hits].map(({ headers }) => headers.via)).toEqual(Array(32).fill(good.url));
  expect(provider.hits[0].headers.authorization).toBe(`Basic ${btoa('customer:list-pass')}`);
  expect(
    stderr.split('\n').filter((line) => line.includes('task done') && line.includes(new URL(good.url).host)),
  ).toHaveLength(31);

  const files = readdirSync(join(project.dir, '.weir'), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const written = [stdout, stderr, ...files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'))];
  expect(written.filter((text) => /right-pass|list-pass/.test(text))).toHaveLength(0);
});

test('a request for a token goes through the proxies', async () => {
  const api = await serve(
    routes({ '/token': reply('{"access_token":"a-long-token"}', JSON_TYPE), '/items': reply('[{"id":1}]', JSON_TYPE) }),
  );
  const [proxy, dropping] = [await proxyTo(api), await serve((request) => request.socket.destroy())];
  const auth = { type: 'oauth2', tokenUrl: `${api.url}/token`, clientId: 'me', clientSecret: 'very-secret' };
  const source = { type: 'api', request: { url: `${api.url}/items` }, auth, proxies: [dropping.url, proxy.url] };
  expect(await createProject({ sources: { s: source } }).json('run')).toMatchObject([{ rows: 1, errors: 0 }]);
  expect(api.hits.map(({ path, headers }) => [path, headers.via])).toEqual([
    ['/token', proxy.url],
    ['/items', proxy.url],
  ]);
});

test('a preview goes through the proxies', async () => {
  const origin = await serve(html('<title>seen</title>'));
  const proxy = await proxyTo(origin);
  const project = createProject({ sources: { s: { type: 'site', start: origin.url, proxies: [proxy.url] } } });
  expect((await project.ok('preview', 's')).stdout).toContain('seen');
  expect(new Set([...origin.robotsHits, ...origin.hits].map(({ headers }) => headers.via))).toEqual(
    new Set([proxy.url]),
  );
});
