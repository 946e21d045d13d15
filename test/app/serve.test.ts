import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { inboundServer } from '../../cli/commands/support/inbound-server.js';
import { listen } from '../../cli/commands/support/listen.js';
import { openApp, readSelection } from '../../shared/app/app.js';
import { reply, routes, serve } from '../support/origin.js';
import { createProject, type Project } from '../support/project.js';
import { collect } from '../support/stores.js';
import { SOON } from '../support/titled-site.js';
import { HOOK_SECRET, webhook } from '../support/webhook.js';

function appOf({ dir }: Project) {
  const app = openApp({ config: dir, dir: join(dir, '.weir') });
  onTestFinished(app.close);
  return app;
}

async function serving(project: Project) {
  const [app, stop, said] = [appOf(project), new AbortController(), [] as string[]];
  await app.project();
  const ignore = () => {};
  const served = app.serve([], {
    signal: stop.signal,
    log: (_level, message) => void said.push(message),
    onConfigFault: (message) => void said.push(message),
    onServing: (source) => void said.push(`serving ${source}`),
    ...{ onLockChange: ignore, onSkipped: ignore, onProgress: ignore, onLoad: ignore, onReload: ignore },
    onSummary: async () => {},
    onStarted: async () => undefined,
  } as Parameters<typeof app.serve>[1]);
  onTestFinished(() => {
    stop.abort();
    return served;
  });
  const says = (text: string) => expect.poll(() => said.join('\n'), SOON).toContain(text);
  await says('serving s');
  return { app, says };
}

test('a config that `serve` has missed never overwrites the rows of a newer one', async () => {
  const table = { '/': '<h1>Desk</h1><b>1</b>' };
  const { url, hits } = await serve(routes(table));
  const config = (fields: object, more = {}) => ({
    sources: { s: { type: 'site', start: [`${url}/`], rate: 'unlimited', extract: [{ fields }], ...more } },
  });
  const project = createProject(config({ title: 'h1' }));
  const { app, says } = await serving(project);

  // The new config needs a variable that `serve` lacks, and that the user's own run has.
  const fields = { title: 'h1', stock: 'b' };
  project.configure(config(fields, { headers: { 'x-shop': '${env:SERVE_TEST_SHOP}' } }));
  await says('SERVE_TEST_SHOP');
  const envFile = project.write('own.env', 'SERVE_TEST_SHOP=north');
  // The user's process is slow to start working, so `serve` sees its run first.
  const own = openApp({ config: project.dir, dir: app.dir, selection: await readSelection(project.dir, { envFile }) });
  onTestFinished(own.close);
  const pending = await own.start(['s'], {});
  await sleep(600);
  await own.wait(pending, { log: () => {} });
  table['/'] = '<h1>Desk</h1><b>2</b>';
  await app.receiveUrls('s', { urls: [`${url}/`] });
  await expect.poll(async () => (await collect(app.runs('s', {})))[0], SOON).toMatchObject({ kind: 'add' });
  await says('the run has a newer config');
  expect(hits).toHaveLength(1);

  project.configure(config(fields));
  await expect.poll(() => project.rows('s').map(({ stock }) => stock), SOON).toEqual(['1', '2']);
});

test('`status` shows what a webhook refused, until `notify` is removed or a mended one has taken it', async () => {
  const [{ url }, broken, mended] = [await serve(reply('no', {}, 403)), await webhook(), await webhook()];
  broken.status = 404;
  const config = (hook: { url: string }, more = {}) => ({
    defaults: { notify: { url: hook.url } },
    sources: { s: { type: 'api', request: { url }, rate: 'unlimited', ...more } },
  });
  const project = createProject(config(broken));
  const { app } = await serving(project);
  const unsent = async () =>
    (await app.status(['s'], () => ''))
      .flatMap(({ findings }) => findings)
      .filter(({ check }) => check === 'unsent-notifications');

  await app.receiveRun('s', {});
  const message = '1 notification not delivered yet. The webhook answered HTTP 404.';
  await expect.poll(unsent, SOON).toMatchObject([{ level: 'notice', message }]);
  expect(JSON.stringify(await unsent())).not.toContain(HOOK_SECRET);

  project.configure(config(broken, { notify: null }));
  await expect.poll(unsent, SOON).toEqual([]);

  project.configure(config(mended));
  await expect.poll(unsent, SOON).toHaveLength(1);
  await app.receiveRun('s', {});
  await expect.poll(unsent, SOON).toEqual([]);
  expect(mended.take()).toMatchObject([{ event: 'problem', findings: [{ check: 'failed-tasks' }] }]);
});

test('only a request with the token and a body that an event could have is stored', async () => {
  const project = createProject({
    sources: { s: { type: 'site' }, api: { type: 'api', request: { url: 'http://127.0.0.1:9/' } } },
  });
  const app = appOf(project);
  const server = inboundServer({
    app,
    token: () => 'made-up',
    sources: () => ['s', 'api'],
    onFault: expect.unreachable,
  });
  const { url, close } = await listen(server, '127.0.0.1', 0, '--listen');
  onTestFinished(close);
  async function post(path: string, body: unknown, token = 'made-up', method = 'POST') {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(`${url}/sources/${path}`, {
      method,
      body: text,
      headers: { authorization: `Bearer ${token}` },
    });
    return [response.status, await response.json()];
  }
  const urls = ['https://shop.example/p/1'];
  const refused = await Promise.all([
    post('s/runs', {}, 'made-u'),
    post('s/runs', {}, ''),
    post('other/runs', {}),
    post('s/runs', {}, 'made-up', 'PUT'),
    post('s/runs?full=true', {}),
    post('s/runs', '{"id":'),
    post('s/runs', { allowDeletes: true }),
    post('s/runs', { from: '2026-01-01' }),
    post('s/urls', { urls: [...urls, 'p/2'] }),
    post('api/urls', { urls }),
    post('s/urls', { urls: Array(20_000).fill(urls[0]) }),
  ]);
  expect(refused.map(([status]) => status)).toEqual([401, 401, 404, 405, 400, 400, 400, 400, 400, 400, 413]);
  const stored = async () => (await app.status(['s'], () => '')).map(({ backlog, run }) => [backlog, run?.id]);
  expect(await stored()).toEqual([[0, undefined]]);

  expect(await post('s/urls', { urls })).toEqual([202, { source: 's', urls: 1 }]);
  expect(await post('s/runs', { id: 'a' })).toEqual([202, { source: 's', id: 'a', joined: false }]);
  expect(await post('s/runs', '')).toEqual([202, { source: 's', id: 'a', joined: true }]);
  expect(await stored()).toEqual([[1, 'a']]);
});
