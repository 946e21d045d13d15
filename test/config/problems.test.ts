import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../shared/base/errors.js';
import { API, refusal, resolve, SITE } from '../support/config.js';

test.each([
  [{ concurency: 4 }, 'concurency: unknown key; did you mean "concurrency"?'],
  [{ max_body_size: '1MB' }, 'max_body_size: unknown key; did you mean "maxBodySize"?'],
  [{ retry: { teirs: [] } }, 'retry.teirs: unknown key; did you mean "tiers"?'],
  [{ follow: { depth: 1 } }, 'follow.depth: unknown key; did you mean "maxDepth"?'],
  [{ deletes: { mx: '1%' } }, 'deletes.mx: unknown key; did you mean "max"?'],
  [
    { extract: [{ fields: { a: { css: 'a', mayn: true } } }] },
    'extract[0].fields.a.mayn: unknown key; did you mean "many"?',
  ],
  [{ budget: { zzz: 1 } }, 'budget.zzz: unknown key; choose from usd, requests, duration'],
  [{ paginate: {} }, "paginate: this is a key of api and feed sources, and this one's type is site"],
  [{ type: 'stie' }, 'type: expected site, api, ids or feed, not "stie"'],
  [{ rate: 5 }, 'rate: expected a rate such as 5/s, 30/m, 100/15m or unlimited, not 5'],
  [{ rate: '0/s' }, 'rate: expected a rate such as 5/s, 30/m, 100/15m or unlimited, not "0/s"'],
  [{ timeout: '0s' }, 'timeout: expected a duration above zero, not "0s"'],
  [{ retry: { server: ['1s', 5] } }, 'retry.server[1]: expected a duration such as 200ms, 5s, 15m, 6h or 7d, not 5'],
  [{ concurrency: 1.5 }, 'concurrency: expected a whole number, 1 or more, not 1.5'],
  [{ cookies: 'yes' }, 'cookies: expected true or false, not "yes"'],
  [{ deletes: 'yes' }, 'deletes: expected true or false, or a mapping, not "yes"'],
  [{ start: 'shop.example' }, 'start: expected a URL that starts with http:// or https://, not "shop.example"'],
  [{ timeZone: 'Mars/Base' }, 'timeZone: expected a time zone such as UTC or Europe/Paris, not "Mars/Base"'],
  [{ shards: { by: 'week' } }, 'shards.by: expected day or hour, or a mapping, not "week"'],
  [
    { auth: { type: 'token' } },
    'auth.type: expected bearer, basic, apiKey, oauth2, login, jwt, sigv4 or form, not "token"',
  ],
  [{ auth: { type: 'bearer' } }, 'auth.token: missing; expected text'],
  [{ auth: { type: 'apiKey', value: 'v' } }, 'auth: give either `header` or `param`'],
  [{ headers: { 'a b': 'c' } }, 'headers["a b"]: expected a header name such as x-api-key'],
  [{ headers: { a: 'b\r\nc: d' } }, 'headers.a: expected one line of Latin-1 text'],
  [{ hooks: { record: 'f' } }, 'hooks.record: expected a function, in a .ts or .js config, not "f"'],
  [{ retention: { shard: '7d' } }, 'retention.shard: unknown key; did you mean "shards"?'],
  [{ budget: { usd: 0 } }, 'budget.usd: expected dollars above zero, such as 5 or 0.25, not 0'],
])('%j is refused by name', async (own, message) => {
  expect(await refusal(resolve({ sources: { s: { ...SITE, ...own } } }))).toBe(`weir.yaml: sources.s.${message}`);
});

test.each(['* * * *', '0 0 0 * * *', '61 * * * *', '0 0 30 2 *', '0 0 L * *', 'every 0s', 'every day'])(
  'the schedule "%s" is refused',
  async (schedule) => {
    expect(await refusal(resolve({ sources: { s: { ...SITE, schedule } } }))).toContain('sources.s.schedule: expected');
  },
);

test("the rules across a type's keys are applied", async () => {
  const ids = { type: 'ids', request: { url: 'http://127.0.0.1:1/{id}' } };
  expect(await refusal(resolve({ sources: { s: ids } }))).toContain('sources.s.to:');
});

test('all problems come at once, and one in the defaults only once, where it was written', async () => {
  const message = await refusal(
    resolve({
      nmae: 'x',
      aws: { regoin: 'eu-west-1' },
      defaults: { rate: 'fast', timout: '1s' },
      sources: { a: { ...SITE, headers: { k: '${env:K}' } }, b: { ...SITE, extract: [{ fields: { title: 'h1[' } }] } },
    }),
  );
  const [heading, ...lines] = message.split('\n  ');
  expect(heading).toBe('weir.yaml has 6 problems:');
  expect(lines.map((line) => line.split(':')[0]).sort()).toEqual([
    'aws.regoin',
    'defaults.rate',
    'defaults.timout',
    'nmae',
    'sources.a.headers.k',
    'sources.b.extract[0].fields.title',
  ]);
});

test.each(['a#b', '../up', 'a/b', '.', '', '-a', 'a b', 'é', 'NUL', 'constructor', '__proto__', 'a'.repeat(65)])(
  'a source cannot be named "%s"',
  async (name) => {
    expect(await refusal(resolve({ sources: Object.fromEntries([[name, SITE]]) }))).toMatch(
      /a source's name is|reserved/,
    );
  },
);

test('a bad default is refused even if no source uses it', async () => {
  const raw = {
    defaults: { rate: 'fast', timeout: '${env:UNUSED}' },
    sources: { s: { ...SITE, rate: '1/s', timeout: '1s' } },
  };
  expect(await refusal(resolve(raw))).toMatch(/^weir.yaml: defaults.rate: expected a rate/);
});

test('two names cannot differ only in case', async () => {
  expect(await refusal(resolve({ sources: { shop: SITE, Shop: SITE } }))).toContain(
    'sources.Shop: this differs from "shop" only in case',
  );
});

test('a parent is another source, with no cycle', async () => {
  const child = (parent: string) => ({ type: 'api', parent, request: { url: 'http://127.0.0.1:1/{parent.id}' } });
  expect(await refusal(resolve({ sources: { orders: API, lines: child('order') } }))).toBe(
    'weir.yaml: sources.lines.parent: there is no source of this name; did you mean "orders"?',
  );
  expect(await refusal(resolve({ sources: { a: child('a') } }))).toContain('a -> a');
  const message = await refusal(resolve({ sources: { a: child('b'), b: child('a'), c: child('a') } }));
  expect(message).toContain('a -> b -> a');
  expect(message).not.toContain('sources.c');
});

test('a config that is no mapping, has no source or holds itself is refused', async () => {
  const loop: Record<string, unknown> = {};
  loop.sources = loop;
  expect(await refusal(resolve([]))).toBe('weir.yaml: expected a mapping that has `sources`');
  expect(await refusal(resolve({ sources: {} }))).toBe('weir.yaml: sources: add at least one source');
  expect(await refusal(resolve(loop))).toContain('holds itself');
});

test('whatever stands under a key, it is accepted or refused, and nothing else is thrown', async () => {
  const keys =
    'type key deletes rate schedule headers auth proxies retry shards hooks start follow extract request paginate incremental parent responses from to';
  const ids = { type: 'ids', request: { url: 'http://127.0.0.1:1/{id}' }, to: 5 };
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(SITE, API, ids),
      fc.constantFrom(...keys.split(' ')),
      fc.jsonValue({ maxDepth: 2 }),
      fc.boolean(),
      async (base, key, value, inDefaults) => {
        const raw = inDefaults
          ? { defaults: { [key]: value }, sources: { s: base } }
          : { sources: { s: { ...base, [key]: value } } };
        await resolve(raw).catch((error) => expect(error).toBeInstanceOf(UsageError));
      },
    ),
    { seed: 1, numRuns: 1500 },
  );
});
