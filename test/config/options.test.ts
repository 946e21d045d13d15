import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { VERSION } from '../../shared/base/version.js';
import { API, resolve, SITE } from '../support/config.js';

const sourceOf = async (own: object, defaults?: object) => (await resolve({ defaults, sources: { s: own } })).sources.s;

test('a source has the documented defaults', async () => {
  expect(await sourceOf(SITE)).toMatchObject({
    name: 's',
    ignore: [],
    deletes: false,
    rate: 2,
    burst: 2,
    concurrency: 8,
    priority: 'normal',
    timeZone: 'UTC',
    headers: { 'user-agent': `weir/${VERSION}` },
    cookies: true,
    robots: true,
    timeout: 30_000,
    maxBodySize: 33_554_432,
    retry: {
      network: [1000, 2000, 4000],
      server: [5000, 5000, 5000],
      parse: [0],
      empty: [10_000, 30_000],
      tiers: [60_000, 900_000, 21_600_000],
    },
    shards: { rows: 10_000, by: { kind: 'fetch', every: 'day' }, compression: 'gzip', maxAge: 300_000 },
    backlog: { warn: 1_000_000, max: 5_000_000 },
    hooks: {},
    hookTimeout: 300_000,
  });
  expect(await sourceOf(API)).toMatchObject({ robots: false });
  expect(await sourceOf({ type: 'feed', url: 'http://127.0.0.1:1/' })).toMatchObject({ robots: true });
});

test("the version is package.json's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

test.each([
  [{ rate: '30/m' }, { rate: 0.5, burst: 1 }],
  [{ rate: '2.5/s' }, { rate: 2.5, burst: 2 }],
  [
    { rate: '900/15m', burst: 10 },
    { rate: 1, burst: 10 },
  ],
  [{ rate: 'unlimited' }, { rate: Number.POSITIVE_INFINITY }],
  [
    { timeout: '1.5m', maxBodySize: '512kB' },
    { timeout: 90_000, maxBodySize: 524_288 },
  ],
  [
    { key: 'sku', ignore: ['a.b', '$..views'] },
    { key: ['sku'], ignore: ['a.b', '$..views'] },
  ],
  [{ deletes: true }, { deletes: { max: 0.2 } }],
  [{ deletes: { max: '5%' } }, { deletes: { max: 0.05 } }],
  [{ headers: { 'User-Agent': 'me', 'X-N': 2 } }, { headers: { 'user-agent': 'me', 'x-n': '2' } }],
  [{ shards: { by: 'hour' } }, { shards: { by: { kind: 'fetch', every: 'hour' } } }],
  [
    { shards: { by: { field: 'at', every: '1d' } } },
    { shards: { by: { kind: 'time', field: 'at', everyMs: 86_400_000 } } },
  ],
  [{ shards: { by: { field: 'id', every: 1000 } } }, { shards: { by: { kind: 'id', field: 'id', every: 1000 } } }],
  [{ schedule: 'every 15m' }, { schedule: { kind: 'every', ms: 900_000 } }],
  [{ schedule: '0  2 * * MON-FRI' }, { schedule: { kind: 'cron', expression: '0 2 * * MON-FRI' } }],
  [{ backlog: { max: 10 } }, { backlog: { warn: 10, max: 10 } }],
  [{ budget: { requests: 5, duration: '1h' } }, { budget: { requests: 5, duration: 3_600_000 } }],
  [{ proxies: 'http://127.0.0.1:2' }, { proxies: ['http://127.0.0.1:2'] }],
])('%j is read', async (own, expected) => {
  expect(await sourceOf({ ...SITE, ...own })).toMatchObject(expected);
});

describe('defaults', () => {
  test('mappings merge key by key, and lists are replaced', async () => {
    const source = await sourceOf(
      { ...SITE, retry: { tiers: [] }, shards: { rows: 5 }, headers: { 'x-a': 'own' } },
      {
        rate: '5/s',
        retry: { network: ['1ms'], tiers: ['1s'] },
        shards: { by: 'hour' },
        headers: { 'X-A': 'a', 'x-b': 'b' },
      },
    );
    expect(source).toMatchObject({
      rate: 5,
      retry: { network: [1], tiers: [], parse: [0] },
      shards: { rows: 5, by: { every: 'hour' } },
      headers: { 'x-a': 'own', 'x-b': 'b' },
    });
  });

  test('a mapping that names its type stands alone, and one that does not completes the default', async () => {
    const defaults = { auth: { type: 'basic', username: 'u', password: 'p' } };
    const bearer = { type: 'bearer', token: 't' };
    expect((await sourceOf({ ...API, auth: bearer }, defaults)).auth).toEqual(bearer);
    expect((await sourceOf({ ...API, auth: { password: 'q' } }, defaults)).auth).toEqual({
      ...defaults.auth,
      password: 'q',
    });
  });

  test('null takes a default away', async () => {
    const source = await sourceOf(
      { ...SITE, schedule: null, headers: { 'X-A': null } },
      { schedule: 'every 1h', headers: { 'x-a': 'a' } },
    );
    expect([source.schedule, Object.keys(source.headers)]).toEqual([undefined, ['user-agent']]);
  });

  test("a type's own keys reach only the sources of that type", async () => {
    const { sources } = await resolve({
      defaults: { type: 'site', follow: false },
      sources: { s: { start: SITE.start }, a: API },
    });
    expect(sources.s).toMatchObject({ type: 'site', follow: false });
    expect(sources.a).not.toHaveProperty('follow');
  });
});
