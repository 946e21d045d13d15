// Loading as a program and the command see it. What reaches the tables is in test/deliver/load/.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWeir, UsageError } from '../../library/index.js';
import { openApp } from '../../shared/app/app.js';
import { readStatus } from '../../shared/app/status/status.js';
import { compact } from '../../shared/output/upkeep/compact.js';
import { erase } from '../../shared/output/upkeep/erase.js';
import { loading, order } from '../deliver/load/contract.js';
import { resolve } from '../support/config.js';
import { createProject } from '../support/project.js';
import { commit } from '../support/sealed.js';
import { embeddedStore } from '../support/stores.js';
import { titledSite } from '../support/titled-site.js';

test("the library's run loads what it can, beside the config, and reports a destination that fails", async () => {
  const { source } = await titledSite({ a: '<h1>A</h1>' });
  const destinations = { good: { type: 'duckdb', path: 'good.duckdb' }, bad: { type: 'duckdb', path: 'notes/db' } };
  const project = createProject({ sources: { s: source }, destinations });
  project.write('notes', 'a file, where a folder should be');
  const weir = await openWeir({ config: project.dir, dir: join(project.dir, '.weir') });
  await expect(weir.load({ reload: true })).rejects.toThrow('holds no store');
  await expect(weir.load({ destinations: ['goood'] })).rejects.toThrow(UsageError);

  expect(await weir.run('s')).toMatchObject({
    status: 'complete',
    loads: [
      { destination: 'good', source: 's', status: 'loaded', rows: 1 },
      { destination: 'bad', status: 'failed', error: expect.stringContaining('notes') },
    ],
  });
  expect(existsSync(join(project.dir, 'good.duckdb'))).toBe(true);
  expect(await weir.load({ destinations: ['good'] })).toMatchObject([{ status: 'loaded', rows: 0 }]);

  const app = openApp({ config: project.dir, dir: join(project.dir, '.weir') });
  const [[status], diagnoses] = await Promise.all([app.status(['s'], () => ''), app.doctor()]).finally(app.close);
  expect(status).toMatchObject({
    findings: [{ check: 'destination-behind', level: 'problem' }],
    destinations: [
      { destination: 'good', state: 'current', commit: 1, rowsBehind: 0, lagMs: 0, error: null },
      { destination: 'bad', state: 'failed', commit: 0, rowsBehind: 1 },
    ],
  });
  expect(diagnoses.filter(({ check }) => check === 'destination')).toMatchObject([
    { subject: 'good', status: 'ok' },
    { subject: 'bad', status: 'failed', message: expect.stringContaining('not a folder') },
  ]);
});

test('a destination is behind by rows and erasures but not by a compaction, and after 15 minutes that is a problem', async () => {
  const { store, seal, load } = loading({ type: 'duckdb', path: join(createProject().dir, 'db') });
  const { sources } = await resolve({ sources: { s: { type: 'site', start: ['http://127.0.0.1:9/'] } } });
  async function after(minutes: number) {
    const later = { ...store, clock: { ...store.clock, now: () => Date.now() + minutes * 60_000 } };
    const { destinations, findings } = await readStatus(later, sources.s, { isAws: false, weir: () => '' }, ['d']);
    return [destinations[0].state, ...findings.map(({ message }) => message.split(',')[0])];
  }
  for (const id of [1, 2]) await seal(order(id));
  expect([await after(0), await after(16)]).toEqual([['behind'], ['behind', 'd lacks 2 rows']]);
  await load();
  expect((await compact(store, 's')).merged).toBe(2);
  expect(await after(16)).toEqual(['current']);
  await erase(store, 's', ['1']);
  expect(await after(16)).toEqual(['behind', 'd lacks an erasure']);
});

test('lines are read from a commit on, and not from past the next one', async () => {
  const { dir } = createProject();
  const store = embeddedStore(dir);
  for (const key of ['a', 'b', 'c']) await commit(store, [[key, '{}']]);
  async function keysFrom(fromCommit: number) {
    const [app, keys] = [openApp({ dir }), [] as string[]];
    const write = async (lines: readonly string[]) =>
      keys.push(...lines.map((line) => JSON.parse(line)._weir.key)) >= 0;
    await app.lines('s', { fromCommit }, write).finally(app.close);
    return keys.join('');
  }
  expect([await keysFrom(1), await keysFrom(2), await keysFrom(4)]).toEqual(['abc', 'bc', '']);
  await expect(keysFrom(5)).rejects.toThrow('its next is 4');
});
