import { getEventListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ExactNumber, openWeir, UsageError } from '../../library/index.js';
import type { WeirConfig } from '../../shared/config/define-config.js';
import { readHead } from '../../shared/engine/state/head.js';
import { openEmbedded } from '../../shared/store/backends/embedded/open.js';
import { ROOT, runNode } from '../infra/support/weir-command.js';
import { serve } from '../support/origin.js';
import { createProject, jsonLines } from '../support/project.js';
import { collect, scratchFolder } from '../support/stores.js';
import { heldPage, SOON, titledSite } from '../support/titled-site.js';

async function client(sources: object) {
  const dir = join(scratchFolder(), 'store');
  return { dir, weir: await openWeir({ dir, config: { sources } as WeirConfig }) };
}

test('it runs a source, and reads from a commit onward with every digit', async () => {
  let body = '[{"id":1,"n":1}]';
  const { url } = await serve((_request, response) => void response.end(body));
  const { weir } = await client({ s: { type: 'api', request: { url }, rate: 'unlimited' } });
  expect(await weir.run('s', { id: 'one' })).toMatchObject({ id: 'one', status: 'complete', inserts: 1 });
  body = '[{"id":1,"n":12345678901234567890}]';
  expect(await weir.start('s', { id: 'one' })).toEqual({ id: 'one', joined: true });
  const { id } = await weir.start('s');
  expect(await weir.wait('s', id)).toMatchObject({ updates: 1 });
  const rows = [{ n: new ExactNumber('12345678901234567890'), _weir: { op: 'update', seq: 2 } }];
  expect(await collect(weir.read('s', { fromCommit: 2 }))).toMatchObject([{ commit: 2, run: id, rows }]);
});

test('calls at once share a run, and fetch no page twice', async () => {
  const site = await titledSite(20);
  const { weir } = await client({ s: site.source });
  const [first, second] = await Promise.all([weir.run('s'), weir.run('s')]);
  expect([first.rows, second, site.hits.length]).toEqual([20, first, 21]);
});

test('a run leaves no abort listener behind', async () => {
  const any = vi.spyOn(AbortSignal, 'any');
  onTestFinished(() => any.mockRestore());
  const { weir } = await client({ s: { type: 'site' } });
  const { signal } = new AbortController();
  await weir.run('s', { signal });
  const signals = [signal, ...any.mock.results.map(({ value }) => value)];
  expect(signals.length).toBeGreaterThan(1);
  expect(signals.flatMap((each) => getEventListeners(each, 'abort'))).toEqual([]);
});

test('a run is asked for with the digest of its hooks', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page });
  const { dir, weir } = await client({ s: { ...site.source, hooks: { record: (record: object) => record } } });
  const running = weir.run('s');
  await expect.poll(() => site.hits.length, SOON).toBe(2);
  const store = openEmbedded(dir);
  const { open } = await readHead(store, 's').finally(() => store.close());
  held.release();
  expect(await running).toMatchObject({ status: 'complete' });
  expect(open?.request.hooks).toMatch(/^.+$/);
});

test('a signal rejects the call, and the run can be taken up again', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page });
  const { weir } = await client({ s: site.source });
  const stop = new AbortController();
  const running = weir.run('s', { id: 'r', signal: stop.signal });
  await expect.poll(() => site.hits.length, SOON).toBe(2);
  stop.abort(new Error('enough'));
  held.release();
  await expect(running).rejects.toThrow('enough');
  expect([await weir.wait('s', 'r'), site.hits.length]).toMatchObject([{ status: 'complete', rows: 1 }, 2]);
});

test('bad usage is refused before anything is stored, and reading stores nothing', async () => {
  const { weir, dir } = await client({ shop: { type: 'site', headers: { cookie: '${env:WEIR_TEST_UNSET}' } } });
  await expect(weir.run('shpo')).rejects.toThrow(/no source "shpo".*shop/);
  await expect(weir.run('shop')).rejects.toThrow('${env:WEIR_TEST_UNSET} is not set');
  await expect(weir.start('shop', { from: '2026-01-01' })).rejects.toThrow(UsageError);
  await expect(client({ shop: { type: 'site', rat: '1/s' } })).rejects.toThrow(/sources.shop.rat.*rate/);
  expect([await collect(weir.read('shop')), existsSync(dir)]).toEqual([[], false]);
});

test('the example prints each row once, however often it runs', async () => {
  const site = await titledSite(2);
  const project = createProject({ sources: { s: site.source } });
  const follow = async () => {
    const { stdout, stderr } = await runNode([join(ROOT, 'examples/library/follow.mjs'), 's'], project.dir, {});
    expect(stderr).toBe('');
    return jsonLines(stdout).map(({ title }) => title);
  };
  expect((await follow()).sort()).toEqual(['0', '1']);
  site.table['/t/1'] = '<h1>changed</h1>';
  expect(await follow()).toEqual(['changed']);
});
