// What real processes do to a real store: the cases that the virtual fleet cannot show.
import { expect, test, vi } from 'vitest';
import { createProject } from '../support/project.js';
import { embeddedStore } from '../support/stores.js';
import { SOON, titledSite, titlesOf } from '../support/titled-site.js';

test('a run whose only worker was killed can be cancelled, and the next one is whole', async () => {
  const site = await titledSite(40, { rate: '5/s' });
  const project = createProject({ sources: { s: site.source } });
  const killed = project.start('run');
  await vi.waitUntil(() => site.hits.length > 3, SOON);
  killed.child.kill('SIGKILL');
  await killed.done;
  await project.ok('cancel', 's');

  project.configure({ sources: { s: { ...site.source, rate: 'unlimited' } } });
  await project.ok('run');
  expect((await project.json('runs', 's')).map((run) => run.status)).toEqual(['complete', 'cancelled']);
  expect(new Set(titlesOf(project.rows('s'))).size).toBe(40);
  expect(project.rows('s')).toHaveLength(40);
});

test('URLs added with no run open wait for the next, which takes the urgent ones first', async () => {
  const site = await titledSite(12, { start: [], concurrency: 1, rate: '10/s', burst: 1 });
  const project = createProject({ sources: { s: site.source } });
  const urls = Array.from({ length: 12 }, (_, n) => `${site.url}/t/${n}`);
  await project.ok('add', 's', '--file', project.write('urls.txt', `\uFEFF${urls.slice(0, 11).join('\r\n')}\r\n\r\n`));
  await project.ok('add', 's', urls[11], '--priority', 'high');
  expect(site.hits).toEqual([]);
  expect(await project.json('run')).toMatchObject([{ status: 'complete', rows: 12 }]);
  expect(site.hits.findIndex(({ path }) => path === '/t/11')).toBeLessThan(6);
});

test('a queue that is emptied half-way is rebuilt from the table', async () => {
  const site = await titledSite(30, { rate: 'unlimited' });
  const project = createProject({ sources: { s: { ...site.source, rate: '5/s' } } });
  const stopped = project.start('run');
  await vi.waitUntil(() => site.hits.length > 5, SOON);
  stopped.child.kill('SIGTERM');
  await stopped.done;

  const { queue } = embeddedStore(`${project.dir}/.weir`);
  // The lane's message may be delayed, or hidden by a receive that the signal cut short.
  await vi.waitUntil(async () => {
    const messages = await queue.receive({ max: 100, hideForMs: 60_000 });
    await queue.remove(messages.map(({ receipt }) => receipt));
    return messages.some(({ body }) => JSON.parse(body).type === 'lane');
  }, SOON);

  project.configure({ sources: { s: site.source } });
  expect(await project.json('run')).toMatchObject([{ status: 'complete', rows: 30 }]);
  expect(site.hits).toHaveLength(31);
});
