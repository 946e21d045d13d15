import { randomBytes } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { Postponed, Skipped } from '../../../shared/base/failures.js';
import { productToken, robotsRules, robotsText } from '../../../shared/net/hosts/robots-rules.js';
import { robots } from '../../../shared/net/layers/robots.js';
import { systemClock } from '../../../shared/store/ports/clock.js';
import { failureOf, get, sender } from '../../net/wire/sender.js';
import { type Handler, html, redirect, reply, serve } from '../../support/origin.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';

describe('rules', () => {
  test.each([
    [
      'the longest match',
      'User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /a/b/c',
      ['/', '/a/b', '/A'],
      ['/ab', '/a/b/c'],
    ],
    ['allow on a tie', 'User-agent: *\nDisallow: /a\nAllow: /a', ['/a'], []],
    ['wildcards', 'User-agent: *\nDisallow: /*.pdf$ # files\nDisallow: /*?', ['/a.pdf/b'], ['/b/a.pdf', '/a?x', '/a?']],
    [
      'our own groups, merged',
      'User-agent: *\nDisallow: /\nUser-agent: WEIR/2\nDisallow: /a\n\nuser-agent: x\nuser-agent: weir\ndisallow: /b',
      ['/c'],
      ['/a', '/b'],
    ],
    ['no group of a longer name', 'User-agent: weirdo\nDisallow: /', ['/a'], []],
    ['an empty last group', 'User-agent: *\nDisallow: /\nUser-agent: weir', ['/a'], []],
    ['other lines between agents', 'User-agent: weir\nSitemap: /s\nUser-agent: x\nDisallow: /a', ['/b'], ['/a']],
    [
      'escapes',
      'User-agent: *\nDisallow: /é\nDisallow: /%7Ea\nDisallow: /b\nDisallow: /c%2fd',
      ['/c/d'],
      ['/%c3%a9', '/~a', '/%62', '/c%2Fd'],
    ],
    [
      'odd characters',
      "User-agent: *\nDisallow: /*f[a]\nDisallow: /a%2A\nDisallow: /$b\nDisallow: /?q='\nDisallow: //x",
      ['/ab', '/x'],
      ['/?f[a]=1', '/a*', '/$b', "/?q='", '//x'],
    ],
    ['a BOM and old line ends', '\ufeffUser-agent: *\rDisallow: /a\r', ['/b'], ['/a']],
  ])('%s', (_name, text, allowed, banned) => {
    const rules = robotsRules(robotsText(Buffer.from(text)), 'weir');
    expect([...allowed, ...banned].filter((path) => rules.allows(new URL(`https://shop.example${path}`)))).toEqual(
      allowed,
    );
  });

  test('a line that the size limit cuts does not count', () => {
    const text = `${'User-agent: *\n#'.padEnd(500 * 1024 - 12, 'x')}\nDisallow: /private`;
    expect(robotsRules(robotsText(Buffer.from(text)), 'weir').allows(new URL('https://shop.example/a'))).toBe(true);
  });

  const CHROME = 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36';
  test.each([
    ['weir/1.0', 'weir'],
    ['Acme-Bot (+https://acme.example) undici/7', 'acme-bot'],
    ['Mozilla/5.0 (compatible; Acme/2)', 'acme'],
    ['Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; AcmeBot/1.0)', 'acmebot'],
    ['Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; Acme/1.1; +https://acme.example/bot', 'acme'],
    ['Mozilla/5.0 (compatible; MSIE 9.0; Windows NT 6.1; Trident/5.0; Acme/1)', 'acme'],
    [`${CHROME} Acme/2 (+https://acme.example/bot)`, 'acme'],
    [`${CHROME} (AcmeBot; +https://acme.example/v/1)`, 'acmebot'],
    [`${CHROME} Acme`, 'acme'],
    [CHROME, 'mozilla'],
  ])('the token of %s is %s', (userAgent, token) => expect(productToken(userAgent)).toBe(token));
});

const BAN = 'User-agent: *\nDisallow: /shut\n';

async function fleet(answer: Handler | string) {
  const time = { skipped: 0 };
  const clock = { ...systemClock, now: () => Date.now() + time.skipped };
  const store = embeddedStore(scratchFolder(), clock);
  const origin = await serve(html('page'), { robots: answer });
  const delays: unknown[] = [];
  const firstWalk = clock.now();
  function worker({ name = 's', walk = firstWalk, on = store } = {}) {
    const fetch = sender();
    const retry = { network: [5000], server: [5000, 5000], parse: [], empty: [], tiers: [60_000] };
    const options = { name, robots: true, headers: { 'user-agent': 'weir/1' }, retry };
    const send = robots({ store: on, options, sendShared: fetch, onCrawlDelay: (...delay) => delays.push(delay) })(
      fetch,
      { walk },
    );
    return (path: string) => send(get(origin.url + path));
  }
  return { origin, worker, time, delays, store, clock };
}

describe('the fleet', () => {
  test('fetches it once, for any number of workers and sources that ask at the same instant', async () => {
    const { origin, worker } = await fleet((_request, response) => setTimeout(() => response.end(BAN), 30));
    const workers = Array.from({ length: 8 }, (_, n) => worker({ name: `s${n % 2}` }));
    const outcomes = await Promise.all(
      workers.flatMap((send) => [failureOf(send('/shut')), send('/open').then(({ status }) => status)]),
    );
    expect(outcomes).toEqual(workers.flatMap(() => [new Skipped('robots'), 200]));
    expect((await worker()('/robots.txt')).body.toString()).toBe(BAN);
    expect([origin.robotsHits.length, origin.hitsOf('/shut').length]).toEqual([1, 0]);
  });

  test('fetches it afresh for a new walk, and after a day', async () => {
    const { origin, worker, time, clock } = await fleet(BAN);
    await worker()('/');
    const next = worker({ walk: clock.now() + 1 });
    await next('/');
    await worker()('/');
    expect(origin.robotsHits).toHaveLength(2);
    time.skipped += 24 * 3_600_000;
    await next('/');
    expect(origin.robotsHits).toHaveLength(3);
  });

  test('takes over from a worker that died while fetching it', async () => {
    const { origin, worker, time, store, clock } = await fleet(
      (_request, response) => origin.robotsHits.length > 1 && response.end(BAN),
    );
    const stopped = { ...store, clock: { ...clock, sleep: () => new Promise<void>(() => {}) } };
    worker({ on: stopped })('/').catch(() => {});
    await vi.waitFor(() => expect(origin.robotsHits).toHaveLength(1), 5000);
    const hurried = { ...store, clock: { now: () => Date.now() - 60_000, sleep: async () => {} } };
    expect(await failureOf(worker({ on: hurried })('/'))).toBeInstanceOf(Postponed);
    time.skipped += 5000;
    expect(await failureOf(worker()('/shut'))).toEqual(new Skipped('robots'));
  });

  test.each([
    ['5xx', reply('', {}, 503), 'server', 3],
    ['dropped connection', (request) => request.socket.destroy(), 'network', 2],
  ] as [string, Handler, string, number][])(
    'waits out a %s by the retry delays, then fails, then recovers',
    async (_name, broken, kind, tries) => {
      let mended = false;
      const { origin, worker, time } = await fleet((...args) => (mended ? reply(BAN) : broken)(...args));
      const [one, two] = [worker(), worker()];
      for (let tried = 1; tried < tries; tried++) {
        for (const send of [one, two]) expect(await failureOf(send('/'))).toBeInstanceOf(Postponed);
        expect(origin.robotsHits).toHaveLength(tried);
        time.skipped += 6300;
      }
      for (const send of [one, two])
        expect(await failureOf(send('/'))).toMatchObject({ kind, message: expect.stringContaining('robots.txt') });
      expect([origin.robotsHits.length, origin.hits.length]).toEqual([tries, 0]);
      mended = true;
      time.skipped += 1;
      expect((await worker()('/')).status).toBe(200);
      expect((await one('/')).status).toBe(200);
    },
  );

  test.each([
    ['a 401', reply(BAN, {}, 401)],
    ['a 404', reply(BAN, {}, 404)],
    ['a redirect loop', redirect('/robots.txt')],
  ])('takes %s for no rules', async (_name, answer) => {
    expect((await (await fleet(answer)).worker()('/shut')).status).toBe(200);
  });

  test("follows it to another origin, and applies it to the first one's pages", async () => {
    const other = await serve(reply(`${BAN}Crawl-delay: 1.5`));
    const { origin, worker, delays } = await fleet(redirect(`${other.url}/rules`));
    expect(await failureOf(worker()('/shut'))).toEqual(new Skipped('robots'));
    expect(delays).toEqual([[new URL(origin.url).host, 1500]]);
  });

  test('shares one of 500 KiB that does not compress', async () => {
    const { origin, worker } = await fleet(`#${randomBytes(380_000).toString('base64')}\n${BAN}`);
    for (const send of [worker(), worker()]) expect(await failureOf(send('/shut'))).toEqual(new Skipped('robots'));
    expect(origin.robotsHits).toHaveLength(1);
  });
});
