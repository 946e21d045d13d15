import { expect, test } from 'vitest';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { testBench } from '../../support/engine.js';
import { links } from '../../support/origin.js';
import { SOON, titledSite, titlesOf } from '../../support/titled-site.js';

/** A run that was stopped after some of its 20 pages, and whose config then changed. */
async function stoppedRun(change: object, options: object = {}) {
  const site = await titledSite(20, { rate: '4/s', burst: 1, ...options });
  const bench = testBench(site.source);
  await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(() => expect.poll(() => site.hits.length, SOON).toBeGreaterThan(2));
  bench.source = { ...site.source, rate: 'unlimited', ...change };
  return { site, bench, before: site.hits.length };
}

test('a changed rate only resumes the run', async () => {
  const { site, bench } = await stoppedRun({});
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 20 });
  expect(site.hits).toHaveLength(21);
});

test('a changed key is refused before any request, and the walk waits for the old one', async () => {
  const { site, bench, before } = await stoppedRun({ key: 'title' });
  expect(await bench.run()).toMatchObject({ status: 'refused', reasons: [expect.stringContaining('--rekey')] });
  expect(site.hits).toHaveLength(before);
  bench.source = { ...site.source, rate: 'unlimited' };
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect([site.hits.length, (await bench.rows()).length]).toEqual([21, 20]);
});

test('a key that no record had may be put right', async () => {
  const { bench } = await stoppedRun({ key: 'title' }, { key: 'tilte' });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 20 });
});

test('a changed start URL is walked in place of the old one', async () => {
  const other = await titledSite({ other: '<h1>other</h1>' });
  const { site, bench, before } = await stoppedRun({ start: other.source.start });
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(titlesOf(await bench.rows())).toContain('other');
  expect(site.hits).toHaveLength(before);
});

test('what is newly excluded is not fetched, though it was queued, unless it was added', async () => {
  const site = await titledSite(20, { budget: { requests: 1 } });
  site.table['/t/added'] = '<h1>added</h1>';
  // A start page with every link excluded would raise a doubt, so one link stays.
  Object.assign(site.table, { '/': site.table['/'] + links(['/about']), '/about': 'About us' });
  const bench = testBench(site.source);
  await addUrls(bench.store, 's', [`${site.url}/t/added`], { named: true, priority: 'low' });
  await bench.run();
  bench.source = { ...site.source, budget: undefined, follow: { exclude: '/t/**' } };
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(titlesOf(await bench.rows())).toEqual(['added']);
});

test('changed fields reach the pages that were done, too', async () => {
  const { bench } = await stoppedRun({ extract: [{ match: '/t/*', fields: { name: 'h1' } }] });
  await bench.run();
  expect((await bench.rows()).filter((row) => row.name)).toHaveLength(20);
});
