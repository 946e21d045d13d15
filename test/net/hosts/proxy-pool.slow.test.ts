import { describe, expect, test } from 'vitest';
import { Failure } from '../../../shared/base/failures.js';
import { ProxyDrop, ProxyFailure } from '../../../shared/net/wire/proxy-failure.js';
import { NO_RETRIES } from '../../support/titled-site.js';
import { largestBurst } from './host-log.js';
import { type Answer, PLACES, site, type Visit, virtualFleet } from './virtual-fleet.js';

const named = (...names: string[]) => names.map((name) => `http://${name}.test:3128/`);
const nameOf = ({ proxy = '' }: Visit) => new URL(proxy).hostname.split('.')[0];
const through = (visits: Visit[], name: string) => visits.filter((visit) => visit.proxy && nameOf(visit) === name);
const source = (pages: number, proxies: unknown, options = {}) =>
  site(pages, { rate: '20/s', retry: NO_RETRIES, proxies, ...options });

const refusal = ({ proxy = '' }: Visit): Answer => ({ error: new ProxyFailure(proxy, 'ECONNREFUSED') });
const drop = ({ proxy = '' }: Visit): Answer => ({ error: new ProxyDrop(proxy, 'closed') });
const silence = (): Answer => ({ ms: 30_000, error: new Failure('network', 'No response came.') });

describe.each(PLACES)('on a %s', (place) => {
  test('requests rotate over the proxies, by their latency and success', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: source(400, named('quick', 'twin', 'slow', 'flaky'), { rate: '15/s' }) },
      answer(visit) {
        if (nameOf(visit) === 'flaky' && through(fleet.visits, 'flaky').length % 2 === 0) return drop(visit);
        return { ms: nameOf(visit) === 'slow' ? 500 : 50 };
      },
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 400, errors: 0 }]);
    const [quick, twin, slow, flaky] = ['quick', 'twin', 'slow', 'flaky'].map(
      (name) => through(fleet.visits, name).length,
    );
    expect(Math.abs(quick - twin)).toBeLessThan(20);
    expect(slow).toBeGreaterThan(1);
    expect(Math.max(slow, flaky)).toBeLessThan(quick / 3);
    expect(largestBurst(fleet.times(), 15)).toBeLessThanOrEqual(15);
    expect(
      fleet.logs.filter(({ message, proxy }) => message === 'task done' && proxy === 'slow.test:3128'),
    ).toHaveLength(slow);
  });

  test.each([refusal, drop, silence])('one good proxy among twelve bad ones spends no try (%#)', async (fail) => {
    const proxies = named('good', ...Array.from({ length: 12 }, (_, n) => `bad${n}`));
    const fleet = await virtualFleet(place, {
      sources: { a: source(100, proxies) },
      answer: (visit) => (nameOf(visit) === 'good' ? {} : fail(visit)),
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 100, errors: 0 }]);
  });

  test.each([refusal, drop])('a proxy that dies is rested, and used again once it is back (%#)', async (fail) => {
    const isDown = ({ at }: Visit) => at > 5000 && at < 30_000;
    const fleet = await virtualFleet(place, {
      sources: { a: source(800, named('steady', 'mortal'), { rate: '8/s' }) },
      answer: (visit) => (nameOf(visit) === 'mortal' && isDown(visit) ? fail(visit) : {}),
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 800, errors: 0 }]);
    expect(through(fleet.visits, 'mortal').filter(isDown).length).toBeLessThanOrEqual(12);
    expect(through(fleet.visits.slice(-100), 'mortal').length).toBeGreaterThan(25);
  });

  test('a proxy has one worker at a time for each host', async () => {
    const each = source(150, named('p', 'q', 'r'), { rate: 'unlimited', concurrency: 2 });
    const fleet = await virtualFleet(place, { sources: { a: each, b: each }, answer: () => ({ ms: 100 }), workers: 5 });
    expect(await fleet.runAll()).toMatchObject([{ rows: 150 }, { rows: 150 }]);
    const { visits } = fleet;
    const overlaps = (a: Visit, b: Visit) => a.worker !== b.worker && a.at < b.endedAt && b.at < a.endedAt;
    expect(visits.some((a) => visits.some((b) => overlaps(a, b)))).toBe(true);
    expect(visits.filter((a) => visits.some((b) => a.proxy === b.proxy && overlaps(a, b)))).toEqual([]);
  });

  test('pages that break every proxied connection fail by themselves, and the rest go on', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: source(100, named('p', 'q')) },
      answer: (visit) => (/^\/p\/1\d$/.test(visit.url.pathname) ? drop(visit) : {}),
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'partial', rows: 90, failures: 10 }]);
    expect(fleet.visits.filter(({ url }) => url.pathname === '/p/10').length).toBeLessThanOrEqual(10);
  });

  test('an outage of every proxy that is soon over spends no try', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: source(200, named('p', 'q')) },
      answer: (visit) => (visit.at > 3000 && visit.at < 12_000 ? refusal(visit) : {}),
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 200, errors: 0 }]);
  });

  test('with every proxy dead a run ends and says so, and the next goes on from there', async () => {
    let mended = false;
    const answered: string[] = [];
    const fleet = await virtualFleet(place, {
      sources: { a: source(200, named('p', 'q')) },
      answer: (visit) => (visit.at > 3000 && !mended ? refusal(visit) : void answered.push(visit.url.pathname)),
    });
    const runs = await fleet.play(async () => {
      const dead = [await fleet.run('a'), await fleet.run('a')];
      mended = true;
      return [...dead, await fleet.run('a')];
    });
    const stopped = {
      status: 'partial',
      failures: 0,
      errors: 0,
      reasons: [expect.stringContaining('No proxy works.')],
    };
    expect(runs).toMatchObject([stopped, stopped, { status: 'complete' }]);
    expect(answered).toHaveLength(201);
    expect(fleet.now()).toBeLessThan(90_000);
  });

  test("a provider's list is read again when its proxies have died", async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: source(200, { from: 'http://provider.test/list' }) },
      answer(visit) {
        if (visit.url.host === 'provider.test') return { body: visit.at < 4000 ? 'old.test:3128' : 'new.test:3128' };
        return nameOf(visit) === 'old' && visit.at >= 4000 ? refusal(visit) : {};
      },
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', rows: 200, errors: 0 }]);
    expect(fleet.times('provider.test').length).toBeLessThanOrEqual(6);
  });

  test.each([{ status: 403 }, { body: '<h1>Please log in</h1>' }])(
    'a provider that answers %j ends the run, and nothing goes direct',
    async (answer) => {
      const fleet = await virtualFleet(place, {
        sources: { a: source(5, { from: 'http://provider.test/list?key=hush' }) },
        answer: () => answer,
      });
      const [summary] = await fleet.runAll();
      expect(summary).toMatchObject({
        status: 'partial',
        reasons: [expect.stringContaining('could not be read from provider.test: ')],
      });
      expect(JSON.stringify(summary)).not.toContain('hush');
      expect(fleet.times()).toEqual([]);
    },
  );
});
