// A deployed stack of eight fetchers, on a virtual clock.
import { expect, test } from 'vitest';
import { loadTestParts } from '../../../bench/cost/load.mjs';

const { crawlManyHosts } = await loadTestParts();

/** Each host's home page links to so many others. */
function crawl({ pages, rate, ...options }) {
  const home = Array.from({ length: pages }, (_, n) => `<a href="/p/${n}">${n}</a>`).join('');
  const handle = ({ url, headers }, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(Buffer.from(url === '/' ? home : `<h1>${headers.host}${url}</h1>`));
  const extract = [{ match: '/p/*', fields: { title: 'h1' } }];
  return crawlManyHosts({
    ...options,
    isMetered: false,
    handle,
    source: { type: 'site', follow: true, robots: false, rate, extract },
  });
}

test('100 slow hosts are crawled side by side, and a new run starts within a minute', async () => {
  const result = await crawl({ hosts: 100, pages: 90, rate: '2/s', newRunEveryMs: 10_000 });
  expect(result.summary).toMatchObject({ status: 'complete', rows: 9_000 });
  expect(result.perSecond).toBeGreaterThan(0.85 * 100 * 2);
  expect(result.longestQueue).toBeLessThanOrEqual(100);
  expect(result.newRuns).toBeGreaterThan(1);
  expect(result.longestStartMs).toBeLessThan(60_000);
});

test('with more lanes than the fetchers can work, the queue stays bounded and a new run still starts', async () => {
  // At this rate a lane fills an invocation, and the latency makes each turn long.
  const result = await crawl({ hosts: 20, pages: 48, rate: '50/s', latencyMs: 25_000, newRunEveryMs: 60_000 });
  expect(result.summary).toMatchObject({ status: 'complete', rows: 960 });
  const lanes = 20;
  // A message that waits is sent again after 30 seconds, and again after 60 more.
  expect(result.longestQueue).toBeLessThanOrEqual(3 * lanes);
  expect(result.newRuns).toBeGreaterThan(1);
  expect(result.longestStartMs).toBeLessThan(60_000);
});

test('a day with 100 hosts keeps the queue bounded, and every new run starts within a minute', async () => {
  const result = await crawl({ hosts: 100, pages: 48, rate: '2/h', newRunEveryMs: 20 * 60_000 });
  expect(result.summary).toMatchObject({ status: 'complete', rows: 4_800 });
  expect(result.tookMs).toBeGreaterThan(24 * 3_600_000);
  // A message for each lane, and the two sources' ticks.
  expect(result.longestQueue).toBeLessThanOrEqual(100 + 4);
  expect(result.newRuns).toBeGreaterThan(60);
  expect(result.longestStartMs).toBeLessThan(60_000);
}, 900_000);
