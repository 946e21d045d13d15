import { describe, expect, test } from 'vitest';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { largestBurst, meanRate, rateBetween } from './host-log.js';
import { PLACES, site, virtualFleet } from './virtual-fleet.js';

describe.each(PLACES)('on a %s', (place) => {
  test.each([
    { written: '2/s', rate: 2, burst: 2, pages: 60, ms: 100 },
    { written: '30/m', rate: 0.5, burst: 1, pages: 15, ms: 100 },
    { written: '1/m', rate: 1 / 60, burst: 1, pages: 4, ms: 100 },
    { written: '20/s', rate: 20, burst: 1, pages: 150, ms: 20 },
    { written: '5/s', rate: 5, burst: 5, pages: 80, ms: 1200 },
    { written: '200/s', rate: 200, burst: 200, pages: 1000, ms: 20 },
    { written: '200/s', rate: 200, burst: 5, pages: 1000, ms: 20 },
  ])('two sources keep to $written with a burst of $burst, and use it', async ({ written, rate, burst, pages, ms }) => {
    const source = site(pages, { rate: written, burst });
    const fleet = await virtualFleet(place, { sources: { a: source, b: source }, answer: () => ({ ms }), workers: 6 });
    expect(await fleet.runAll()).toMatchObject([{ rows: pages }, { rows: pages }]);
    expect(fleet.visits).toHaveLength(2 * pages + 2);
    expect(largestBurst(fleet.times(), rate)).toBeLessThanOrEqual(burst);
    expect(meanRate(fleet.times()) / rate).toBeGreaterThan(0.85);
  });

  test('one source uses its rate, though its lane changes hands', async () => {
    const fleet = await virtualFleet(place, { sources: { a: site(300, { rate: '15/s', burst: 1 }) } });
    await fleet.runAll();
    expect(largestBurst(fleet.times(), 15)).toBeLessThanOrEqual(1);
    expect(meanRate(fleet.times()) / 15).toBeGreaterThan(0.85);
  });

  test('with no burst at 200/s, a late timer is made up for by less than half a request', async () => {
    const fleet = await virtualFleet(place, { sources: { a: site(1000, { rate: '200/s', burst: 1 }) } });
    await fleet.runAll();
    expect(largestBurst(fleet.times(), 200)).toBeLessThan(1.5);
    expect(meanRate(fleet.times()) / 200).toBeGreaterThan(0.85);
  });

  test('a request that had to connect first does not crowd the next', async () => {
    let count = 0;
    const connectMs = () => (count++ % 5 === 1 ? 300 : 0);
    const fleet = await virtualFleet(place, {
      sources: { a: site(30, { rate: '5/s', burst: 1 }) },
      connectMs,
      workers: 1,
    });
    await fleet.runAll();
    expect(largestBurst(fleet.times(), 5)).toBeLessThanOrEqual(1);
  });

  test.each([10, 0.1])('at %d/s each hop of a redirect takes a turn, and none is repeated', async (rate) => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(20, { rate: `${rate * 60}/m`, burst: 1 }) },
      answer: ({ url }) => (url.search ? {} : { status: 302, headers: { location: `${url.pathname}?moved` } }),
    });
    expect(await fleet.runAll()).toMatchObject([{ rows: 20 }]);
    expect(fleet.visits).toHaveLength(42);
    expect(largestBurst(fleet.times(), rate)).toBeLessThanOrEqual(1);
  });

  test('Crawl-delay caps `unlimited`, and is waited out on the queue', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(20, { rate: 'unlimited', robots: true }) },
      answer: ({ url }) => (url.pathname === '/robots.txt' ? { body: 'User-agent: *\nCrawl-delay: 30' } : {}),
    });
    expect(await fleet.runAll()).toMatchObject([{ rows: 20 }]);
    const pages = fleet.times().slice(1);
    expect(largestBurst(pages, 1 / 30)).toBeLessThanOrEqual(1);
    expect(meanRate(pages) * 30).toBeGreaterThan(0.85);
    expect(fleet.bill.workerMs).toBeLessThan(fleet.now() / 10);
  });

  test('an unlimited source keeps to the rate of a limited one, for as long as that runs', async () => {
    const slow = site(30, { rate: '5/s', headers: { 'user-agent': 'slow' } });
    const fleet = await virtualFleet(place, { sources: { slow, quick: site(500, { rate: 'unlimited' }) } });
    await fleet.play(() => Promise.all([fleet.run('slow'), fleet.sleep(1000).then(() => fleet.run('quick'))]));
    const last = fleet.visits.findLastIndex(({ agent }) => agent === 'slow');
    expect(last).toBeGreaterThan(40);
    expect(largestBurst(fleet.times().slice(0, last + 1), 5)).toBeLessThanOrEqual(5);
    expect(meanRate(fleet.times().slice(-100))).toBeGreaterThan(50);
  });

  test('the lowest rate and the lowest burst both count, and outlast a long hold', async () => {
    const sources = { a: site(200, { rate: '10/s' }), b: site(200, { rate: '50/s', burst: 2 }) };
    const refusal = { status: 429, headers: { 'retry-after': '300' } };
    const fleet = await virtualFleet(place, { sources, answer: () => (fleet.visits.length === 60 ? refusal : {}) });
    await fleet.runAll();
    expect(largestBurst(fleet.times().slice(10, 200), 10)).toBeLessThanOrEqual(2);
    const { endedAt } = fleet.visits[59];
    expect(rateBetween(fleet.times(), endedAt + 500, endedAt + 300_000)).toBe(0);
    expect(fleet.bill.workerMs).toBeLessThan(150_000);
  });

  test.each([
    ['10/s', 300, 20],
    ['2/s', 100, 12],
    ['6/m', 20, 2],
  ])('at %s an urgent URL overtakes a backlog of %d', async (rate, pages, ahead) => {
    const fleet = await virtualFleet(place, { sources: { a: site(pages, { rate }) } });
    const addedAfter = await fleet.play(async () => {
      const running = fleet.run('a');
      while (fleet.visits.length < 5) await fleet.sleep(100);
      await addUrls(fleet.store, 'a', ['http://shop.test/p/urgent'], { priority: 'high', named: false });
      const count = fleet.visits.length;
      await running;
      return count;
    });
    const urgent = fleet.visits.findIndex(({ url }) => url.pathname === '/p/urgent');
    expect(urgent).toBeGreaterThanOrEqual(addedAfter);
    expect(urgent - addedAfter).toBeLessThanOrEqual(place === 'lambda' ? 2 * ahead : ahead);
  });

  test('a hold on the host that some pages redirect to does not hold up the others', async () => {
    const source = site(300, { rate: '50/s', follow: { hosts: ['busy.test'] } });
    const fleet = await virtualFleet(place, {
      sources: { a: source },
      answer({ url, at }) {
        if (url.host === 'busy.test') return at < 60_000 ? { status: 429, headers: { 'retry-after': '120' } } : {};
        return /^\/p\/\d?5$/.test(url.pathname)
          ? { status: 302, headers: { location: `http://busy.test${url.pathname}` } }
          : {};
      },
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 300, errors: 0 }]);
    const early = fleet.visits.filter(({ url, at }) => url.host === 'shop.test' && at < 20_000);
    expect(new Set(early.map(({ url }) => url.pathname)).size).toBe(301);
  });
});

test('200 slow hosts do not delay a quick one', async () => {
  const start = Array.from({ length: 200 }, (_, n) => `http://slow-${n}.test/2`);
  const sources = { slow: site(0, { start, rate: '30/m' }), quick: site(400, { rate: '100/s' }) };
  const fleet = await virtualFleet('work', { sources, workers: 1 });
  await fleet.runAll();
  expect(meanRate(fleet.times())).toBeGreaterThan(85);
  expect(fleet.times()[0]).toBeLessThan(2000);
  for (const url of start) expect(largestBurst(fleet.times(new URL(url).host), 0.5)).toBeLessThanOrEqual(1);
});

test.each([
  ['2/s', 100, 0.2],
  ['200/s', 20, 0.1],
  ['200/s', 400, 0.2],
  ['unlimited', 100, 0.03],
])('on lambda at %s and %d ms, pacing costs under %d writes a page', async (rate, ms, most) => {
  const fleet = await virtualFleet('lambda', {
    sources: { a: site(1000, { rate }) },
    answer: () => ({ ms }),
    workers: 8,
  });
  await fleet.runAll();
  expect(fleet.writes.filter((pk) => pk.startsWith('#host#')).length / 1000).toBeLessThan(most);
});
