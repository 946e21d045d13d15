import { expect, test } from 'vitest';
import { afterOwnFault, claimed, promoted } from '../../../shared/engine/state/task.js';
import { testBench } from '../../support/engine.js';
import { HTML, links } from '../../support/origin.js';
import { NO_RETRIES, titledSite } from '../../support/titled-site.js';

test('a fault of the store spends no try, and is not counted as an error of the origin', async () => {
  const site = await titledSite(12);
  const home = links(Object.keys(site.table));
  site.table['/'] = (request, response) =>
    request.headers['if-none-match'] === '"1"'
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...HTML, etag: '"1"' }).end(home);
  const bench = testBench(site.source);
  await bench.run();

  // After the 304, the home page's links are read from the blob store.
  const { get } = bench.store.blobs;
  let faults = 0;
  bench.store.blobs.get = async (path) => {
    if (path.includes('links/') && faults++ === 0) throw new Error('SlowDown');
    return get(path);
  };
  expect(await bench.run()).toMatchObject({ status: 'complete', successes: 13, errors: 0, failures: 0 });
  expect(bench.logs.filter(({ level }) => level === 'warn')).toMatchObject([
    { message: 'A fault in Weir or its store: SlowDown' },
  ]);
});

test('a fault that lasts takes the task through the tiers to the dead-letter queue', () => {
  const context = { retry: { ...NO_RETRIES, network: [5], tiers: [60_000] }, run: 1, now: 0, chance: 0 };
  let task = claimed({ url: 'http://a/', depth: 0, walk: 1, lane: 'l', state: 'pending' }, 1);
  const steps = Array.from({ length: 6 }, () => {
    const next = afterOwnFault(task, 'a bug', context);
    if (next.task.state !== 'failed') task = claimed(promoted(next.task, 1), 1);
    return [next.task.state, next.task.due, next.task.attempts, next.dead];
  });
  expect(steps).toEqual([
    ['pending', 1000, undefined, false],
    ['pending', 2000, undefined, false],
    ['pending', 4000, undefined, false],
    ['pending', 8000, undefined, false],
    ['waiting', 60_000, 1, false],
    ['failed', undefined, 2, true],
  ]);
});
