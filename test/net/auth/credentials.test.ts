import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRedactor } from '../../../shared/base/secrets/redactor.js';
import { credentials } from '../../../shared/net/layers/credentials.js';
import { redirects } from '../../../shared/net/layers/redirects.js';
import { createTransport } from '../../../shared/net/wire/transport.js';
import { systemClock } from '../../../shared/store/ports/clock.js';
import { redirect, reply, serve } from '../../support/origin.js';
import { collect, embeddedStore } from '../../support/stores.js';

/** One worker's layers for a source whose origin is `origin`. */
function worker(origin: string, auth: object, store = embeddedStore(), timeout = 30_000) {
  const transport = createTransport();
  onTestFinished(() => transport.close());
  const fetch = transport.sender({ timeout, maxBodySize: 1e6, isNamed: () => true });
  const redactor = createRedactor();
  const options = { auth: auth as never, headers: { 'user-agent': 'ua', 'x-tenant': 't' } };
  const send = redirects()(credentials({ options, origins: [origin], store, redactor, sendShared: fetch })(fetch));
  return { redactor, get: (path = '/') => send({ url: origin + path, method: 'GET', headers: {} }) };
}

test.each([
  [{ type: 'bearer', token: 'hush' }, { authorization: 'Bearer hush' }],
  [{ type: 'basic', username: 'é', password: 'p:w' }, { authorization: 'Basic w6k6cDp3' }],
  [{ type: 'apiKey', header: 'x-key', value: 'hush' }, { 'x-key': 'hush' }],
])('%j goes to its own origin and no other', async (auth, sent) => {
  const other = await serve(reply('ok'));
  const own = await serve(redirect(other.url));
  await worker(own.url, auth).get();
  expect(own.hits[0]?.headers).toMatchObject({ ...sent, 'x-tenant': 't', 'user-agent': 'ua' });
  expect(other.hits[0]?.headers['user-agent']).toBe('ua');
  for (const name of [...Object.keys(sent), 'x-tenant']) expect(other.hits[0]?.headers).not.toHaveProperty(name);
});

test("a key in the query shows in no response's URL, and does not follow a redirect that repeats it", async () => {
  const other = await serve(reply('ok'));
  const own = await serve((request, response, url) =>
    (url.pathname === '/away' ? redirect(`${other.url}/${url.search}`) : reply('ok'))(request, response, url),
  );
  const { get } = worker(own.url, { type: 'apiKey', param: 'key', value: 'a+b' });
  expect((await get('/?q=x,y')).url).toBe(`${own.url}/?q=x,y`);
  await get('/away?q=1');
  expect([own.hits[0]?.target, other.hits[0]?.target]).toEqual(['/?q=x,y&key=a%2Bb', '/?q=1']);
});

describe('OAuth2', () => {
  /** Each refresh token works once, and only the newest access token works. */
  async function provider({ basicOnly = false, refusesAll = false } = {}) {
    const state = { issued: 0, access: '', refresh: 'refresh-0', stall: undefined as Promise<void> | undefined };
    const origin = await serve(async (request, response, url) => {
      const send = (status: number, body: object) => response.writeHead(status).end(JSON.stringify(body));
      if (url.pathname !== '/token') {
        return send(!refusesAll && request.headers.authorization === `Bearer ${state.access}` ? 200 : 401, {});
      }
      const form = new URLSearchParams(await text(request));
      const stall = state.stall;
      state.stall = undefined;
      await stall;
      const known = basicOnly
        ? request.headers.authorization === `Basic ${btoa('weir:secret')}`
        : form.has('client_secret');
      if (!known) return send(401, { error: 'invalid_client' });
      if (form.has('refresh_token') && form.get('refresh_token') !== state.refresh)
        return send(400, { error: 'invalid_grant' });
      state.issued++;
      [state.access, state.refresh] = [`access-token-${state.issued}`, `refresh-${state.issued}`];
      return send(200, { access_token: state.access, refresh_token: state.refresh, expires_in: 3600 });
    });
    const client = { type: 'oauth2', tokenUrl: `${origin.url}/token`, clientId: 'weir', clientSecret: 'secret' };
    return { origin, state, client, rotating: { ...client, refreshToken: 'refresh-0' } };
  }

  function movableClock() {
    const clock = { ...systemClock, ahead: 0, now: () => Date.now() + clock.ahead };
    return clock;
  }

  test('refreshes once for the whole fleet, at the start and after a 401', async () => {
    const { origin, state, rotating } = await provider();
    const store = embeddedStore();
    const fleet = [1, 2, 3].map(() => worker(origin.url, rotating, store));
    const burst = async () =>
      (await Promise.all([...fleet, ...fleet].map(({ get }) => get()))).map(({ status }) => status);
    expect(await burst()).toEqual(Array(6).fill(200));
    state.access = 'revoked';
    expect(await burst()).toEqual(Array(6).fill(200));
    expect(origin.hitsOf('/token')).toHaveLength(2);
    for (const { redactor } of fleet) expect(redactor.text('access-token-2 refresh-2')).not.toMatch(/\d/);
    const stored = JSON.stringify(await collect(store.table.scan('#oauth2')));
    expect(stored).toContain('locked');
    expect(stored).not.toMatch(/access-token|refresh-/);
  });

  test("keeps a rotated token for a later run, through a change of the client's secret, and renews before expiry", async () => {
    const { origin, rotating } = await provider();
    const clock = movableClock();
    const store = embeddedStore(undefined, clock);
    await worker(origin.url, rotating, store).get();
    clock.ahead = 3_590_000;
    await worker(origin.url, { ...rotating, clientSecret: 'changed' }, store).get();
    expect(origin.hits.map(({ path }) => path)).toEqual(['/token', '/', '/token', '/']);
  });

  test('holds a rotated token through writes that fail', async () => {
    const { origin, state, rotating } = await provider();
    const store = embeddedStore();
    let failures = 2;
    const write: typeof store.table.write = (writes) =>
      state.issued === 1 && failures-- > 0 ? Promise.reject(new Error('throttled')) : store.table.write(writes);
    const { get } = worker(origin.url, rotating, {
      ...store,
      table: { ...store.table, read: (keys) => store.table.read(keys), write },
    });
    await expect(get()).rejects.toThrow('throttled');
    await get();
    state.access = 'revoked';
    expect((await worker(origin.url, rotating, store).get()).status).toBe(200);
  });

  test('waits for the answer to a refresh token beyond the timeout, and meanwhile nobody sends that token', async () => {
    const { origin, state, rotating } = await provider();
    const clock = movableClock();
    const store = embeddedStore(undefined, clock);
    let answer = () => {};
    state.stall = new Promise((resolve) => {
      answer = resolve;
    });
    const first = worker(origin.url, rotating, store, 1).get();
    await expect.poll(() => state.stall === undefined, { timeout: 20_000 }).toBe(true);
    clock.ahead = 60_000;
    const hurried = { ...clock, sleep: () => systemClock.sleep(1) };
    await expect(worker(origin.url, rotating, { ...store, clock: hurried }).get()).rejects.toThrow('Another worker');
    answer();
    // Its own request then has 1 ms, which may or may not be enough.
    await Promise.allSettled([first]);
    expect((await worker(origin.url, rotating, store).get()).status).toBe(200);
    expect(origin.hitsOf('/token')).toHaveLength(1);
  });

  test.each([
    ['whose lease has run out', 311_000, false],
    ['that is known to be dead', 0, true],
    ['whose clock was half an hour ahead', -1_800_000, false],
  ])('takes over from a worker %s', async (_which, ahead, isDead) => {
    const { origin, state, rotating } = await provider();
    const clock = movableClock();
    const store = embeddedStore(undefined, clock);
    let thaw = () => {};
    state.stall = new Promise((resolve) => {
      thaw = resolve;
    });
    const frozenClock = {
      ...systemClock,
      sleep: (_ms: number, signal?: AbortSignal) => systemClock.sleep(60_000, signal),
    };
    const frozen = worker(origin.url, rotating, { ...store, clock: frozenClock }).get();
    await expect.poll(() => state.stall === undefined, { timeout: 20_000 }).toBe(true);
    clock.ahead = ahead;
    const heir = { ...store, worker: { id: 'heir', isDead: () => isDead } };
    expect((await worker(origin.url, rotating, heir).get()).status).toBe(200);
    thaw();
    expect((await frozen).status).toBe(200);
    expect(state.issued).toBe(1);
  });

  test('finds out that the server wants Basic, and remembers', async () => {
    const { origin, state, client } = await provider({ basicOnly: true });
    const { get } = worker(origin.url, client);
    await get();
    state.access = 'revoked';
    expect((await get()).status).toBe(200);
    expect(origin.hitsOf('/token')).toHaveLength(3);
  });

  test('stops refreshing when new tokens do not help', async () => {
    const { origin, client } = await provider({ refusesAll: true });
    const { get } = worker(origin.url, client);
    for (let task = 0; task < 5; task++) expect((await get()).status).toBe(401);
    expect(origin.hitsOf('/token')).toHaveLength(3);
  });

  test('says what to do about a dead refresh token, and asks only once', async () => {
    const { origin, client } = await provider();
    const { get } = worker(origin.url, { ...client, refreshToken: 'revoked' });
    for (let task = 0; task < 3; task++) await expect(get()).rejects.toThrow(/invalid_grant.*`auth.refreshToken`/);
    expect(origin.hits).toHaveLength(1);
  });
});
