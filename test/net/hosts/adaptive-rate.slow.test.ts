import { describe, expect, test } from 'vitest';
import { listHosts } from '../../../shared/net/hosts/host-status.js';
import { collect } from '../../support/stores.js';
import { largestBurst, meanRate, rateBetween } from './host-log.js';
import { type Answer, site, type Visit, virtualFleet } from './virtual-fleet.js';

const PATIENT = { server: Array(12).fill('1s'), tiers: [] };

/** A host that takes `rate` requests a second, and gives `excess` to the rest. */
function limiter(rate: number, excess: Answer) {
  let [tokens, last] = [rate, 0];
  const host = {
    turnedAway: 0,
    answer({ at }: Visit): Answer {
      [tokens, last] = [Math.min(rate, tokens + ((at - last) * rate) / 1000), at];
      if (tokens >= 1) {
        tokens--;
        return {};
      }
      host.turnedAway++;
      return excess;
    },
  };
  return host;
}

describe('a fleet of Lambdas', () => {
  const place = 'lambda';

  test.each(['50/s', 'unlimited'])('%s finds the rate at which a host stops refusing', async (rate) => {
    const host = limiter(5, { status: 429 });
    const fleet = await virtualFleet(place, { sources: { a: site(800, { rate }) }, answer: host.answer });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 800, errors: 0 }]);
    expect(host.turnedAway).toBeLessThan(120);
    expect(800_000 / fleet.now()).toBeGreaterThan(3);
  });

  test('a host that fails under load is asked more slowly', async () => {
    const host = limiter(10, { status: 500 });
    const fleet = await virtualFleet(place, {
      sources: { a: site(800, { rate: '40/s', retry: PATIENT }) },
      answer: host.answer,
    });
    expect(await fleet.runAll()).toMatchObject([{ rows: 800 }]);
    expect(rateBetween(fleet.times(), 15_000, 45_000)).toBeLessThan(20);
  });

  test('rising latency lowers the rate, which comes back slowly', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(1500, { rate: '8/s' }) },
      answer: ({ at }) => ({ ms: at > 20_000 && at < 50_000 ? 900 : 100 }),
    });
    const [during] = await fleet.play(() =>
      Promise.all([fleet.sleep(50_000).then(() => collect(listHosts(fleet.store, 'a'))), fleet.run('a')]),
    );
    expect(during).toMatchObject([{ host: 'shop.test', slowedBy: 'latency', latencyMs: 900, errorShare: 0 }]);
    expect(rateBetween(fleet.times(), 40_000, 50_000)).toBeLessThan(5);
    expect(rateBetween(fleet.times(), 55_000, 65_000)).toBeLessThan(6);
    expect(meanRate(fleet.times().slice(-200))).toBeGreaterThan(0.85 * 8);
    expect(largestBurst(fleet.times(), 8)).toBeLessThanOrEqual(8);
  });

  test.each<[string, (visit: Visit, count: number) => Answer]>([
    ['latency that grows tenfold beneath the floor', ({ at }) => ({ ms: at > 5000 ? 300 : 30 })],
    ['the odd very slow page', (_, count) => ({ ms: count % 100 === 50 ? 2000 : 30 })],
    ['five broken pages side by side', ({ url }) => (/^\/p\/10[0-4]$/.test(url.pathname) ? { status: 500 } : {})],
    ['many pages that are gone', (_, count) => (count % 2 ? {} : { status: 404 })],
    ['one 429', (_, count) => (count === 100 ? { status: 429 } : {})],
  ])('a healthy host is not slowed much by %s', async (_, answer) => {
    const sources = { a: site(600, { rate: '10/s', retry: { server: ['0s', '0s', '0s'], tiers: [] } }) };
    const fleet = await virtualFleet(place, { sources, answer: (visit) => answer(visit, fleet.visits.length) });
    await fleet.runAll();
    expect(meanRate(fleet.times())).toBeGreaterThan(8.5);
  });

  test('one 429 holds an unlimited host, and puts no limit on it', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(500, { rate: 'unlimited' }) },
      answer: () => (fleet.visits.length === 100 ? { status: 429 } : {}),
    });
    const hosts = await fleet.play(() => fleet.run('a').then(() => collect(listHosts(fleet.store, 'a'))));
    expect(hosts).toMatchObject([{ allowedRate: undefined, slowedBy: undefined }]);
    expect(fleet.times().at(-1)).toBeLessThan(6000);
  });

  test('refusals that come at any rate do not wear the rate down', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(1000, { rate: '20/s' }) },
      answer: () => (fleet.visits.length % 25 === 0 ? { status: 429 } : {}),
    });
    await fleet.runAll();
    expect(meanRate(fleet.times().slice(-300))).toBeGreaterThan(5);
  });

  test.each([{}, { 'retry-after': '0' }])(
    'a host that is shut for ten minutes, with %j, is asked ever less often',
    async (headers) => {
      const fleet = await virtualFleet(place, {
        sources: { a: site(100, { rate: '20/s' }) },
        answer: ({ at }) => (fleet.visits.length > 20 && at < 600_000 ? { status: 429, headers } : {}),
      });
      expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 100, errors: 0 }]);
      expect(rateBetween(fleet.times(), 120_000, 600_000) * 60).toBeLessThanOrEqual(16);
      expect(fleet.now()).toBeLessThan(750_000);
    },
  );
});

test("a source's hosts are listed with their rate, latency and share of errors", async () => {
  const start = ['http://a.test/200', 'http://b.test/3'];
  const fleet = await virtualFleet('lambda', {
    sources: { a: site(0, { start, rate: '10/s', retry: { server: [], tiers: [] } }), other: site(1) },
    answer: ({ url }) => ({ ms: 80, status: /^\/p\/\d*9$/.test(url.pathname) ? 500 : 200 }),
  });
  await fleet.runAll();
  const [a, b, ...rest] = await fleet.play(() => collect(listHosts(fleet.store, 'a')));
  expect(a).toMatchObject({ host: 'a.test', allowedRate: 10, latencyMs: 80, errorShare: expect.closeTo(0.1, 1) });
  expect(Math.abs((a.rate ?? 0) - 10)).toBeLessThan(1.5);
  expect([b, ...rest]).toMatchObject([{ host: 'b.test', latencyMs: 80, errorShare: 0 }]);
});
