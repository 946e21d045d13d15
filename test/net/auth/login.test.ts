import { generateKeyPairSync, verify } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { findCredentials } from '../../../shared/config/credential-places.js';
import { example } from '../../examples/example.js';
import { API, refusal, resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { redirect, reply, routes, serve } from '../../support/origin.js';
import { collect, embeddedStore } from '../../support/stores.js';
import { tokenApi } from '../../support/token-api.js';
import { workerFor } from './worker.js';

describe('login', () => {
  async function api() {
    const { state, handle } = tokenApi();
    const origin = await serve(handle);
    const [url, account] = [`${origin.url}/api/token/`, { username: 'loader', password: state.password }];
    const withToken = { type: 'login', request: { url, json: account }, tokenPath: 'access' };
    const auths = {
      bearer: withToken,
      header: { ...withToken, header: 'X-Token', prefix: 'Token' },
      cookie: { type: 'login', request: { url, form: account } },
    };
    return { state, origin, auths };
  }

  test.each(['bearer', 'header', 'cookie'] as const)(
    'as a %s is made once for the fleet, and once more after a 401',
    async (kind) => {
      const { state, origin, auths } = await api();
      const store = embeddedStore();
      const join = () => workerFor(origin.url, { auth: auths[kind], cookies: false }, store);
      const fleet = [await join(), await join()];
      const burst = async () =>
        (await Promise.all([...fleet, ...fleet].map(({ send }) => send()))).map(({ status }) => status);
      expect(await burst()).toEqual([200, 200, 200, 200]);
      state.usesLeft = 0;
      expect(await burst()).toEqual([200, 200, 200, 200]);
      // A worker that starts later, as after a kill, finds the session in the store.
      expect((await (await join()).send()).status).toBe(200);
      expect(state.posts).toBe(2);
      for (const { redactor } of fleet) expect(redactor.data('made-up-token-2')).toBe('[redacted]');
      expect(JSON.stringify(await collect(store.table.scan('#oauth2')))).not.toContain('made-up');
    },
  );

  test('that is refused is tried twice by the whole fleet, and again in the next run', async () => {
    const { state, origin, auths } = await api();
    const store = embeddedStore();
    const join = () => workerFor(origin.url, { auth: auths.bearer }, store);
    state.password = 'changed';
    for (const { send } of [await join(), await join()])
      await expect(send()).rejects.toMatchObject({
        kind: 'fatal',
        message: expect.stringMatching(/refused \(HTTP 401\)/),
      });
    expect(state.posts).toBe(2);
    state.password = 'made-up-password';
    expect((await Object.assign(await join(), { runStartedAt: 2 }).send()).status).toBe(200);
  });

  const SIGN_IN = '<form method=post action=/in><input name=user><input type=password name=password></form>';
  async function cookieLogin(answer: string, page = reply('[]')) {
    const origin = await serve(
      routes({
        '/in': reply(answer, {
          'set-cookie': 'session=made-up-cookie',
          'content-type': answer.startsWith('<') ? 'text/html' : 'application/json',
        }),
        '/': page,
      }),
    );
    const auth = { type: 'login', request: { url: `${origin.url}/in`, form: { user: 'me', password: 'hush' } } };
    const store = embeddedStore();
    return { origin, join: () => workerFor(origin.url, { auth }, store) };
  }

  test.each([
    ['{"error":{"message":"hush is wrong"}}', 'the `error` of its reply says so'],
    ['{"success":false}', 'the `success` of its reply says so'],
    [SIGN_IN, 'the site asked for the password again'],
  ])('that answers %s with a 200 and a cookie is refused', async (answer, sign) => {
    const { origin, join } = await cookieLogin(answer);
    await expect((await join()).send()).rejects.toThrow(`/in was refused: ${sign}. Check`);
    expect([origin.hitsOf('/in').length, origin.hitsOf('/').length]).toEqual([2, 0]);
  });

  test.each(['{"success":true,"errors":[]}', `<a href=/logout>Sign out</a>${SIGN_IN}`])(
    'that answers %s is taken',
    async (answer) => {
      const { join } = await cookieLogin(answer);
      expect((await (await join()).send()).status).toBe(200);
    },
  );

  test('whose cookies the API never takes is tried twice by the whole fleet', async () => {
    const { origin, join } = await cookieLogin('Fails.', reply('', {}, 401));
    for (const { send } of [await join(), await join()])
      await expect(send()).rejects.toThrow('set cookies that the API refuses');
    expect(origin.hitsOf('/in')).toHaveLength(2);
  });

  test('whose cookies were taken is made again as often as they expire', async () => {
    const { state, origin, auths } = await api();
    const { send } = await workerFor(origin.url, { auth: auths.cookie });
    for (const _ of [1, 2, 3, 4]) {
      state.usesLeft = 0;
      expect((await send()).status).toBe(200);
    }
    expect(state.logins).toBe(4);
  });

  test('names the fields of a reply that has no token at the path', async () => {
    const { origin, auths } = await api();
    const { send } = await workerFor(origin.url, { auth: { ...auths.bearer, tokenPath: 'token' } });
    await expect(send()).rejects.toThrow('gave no token at token; its reply has access.');
  });

  test('sends neither the password nor the session to another origin, even on the same host', async () => {
    const other = await serve(reply('ok'));
    const origin = await serve(
      routes({
        '/in': reply('', { 'set-cookie': 'session=made-up-cookie' }),
        '/moved': redirect(other.url, 307),
        '/': redirect(other.url),
      }),
    );
    const at = (path: string) => ({
      auth: { type: 'login', request: { url: origin.url + path, form: { password: 'hush' } } },
    });
    await expect((await workerFor(origin.url, at('/moved'))).send()).rejects.toThrow('set no cookie');
    await (await workerFor(origin.url, at('/in'))).send();
    expect(origin.hitsOf('/')[0]?.headers.cookie).toBe('session=made-up-cookie');
    expect(other.hits.map(({ method, headers }) => [method, headers.cookie])).toEqual([['GET', undefined]]);
  });

  test('the example reads every page through expiring tokens, and stores none of them', async () => {
    const { state, handle } = tokenApi({ uses: 2 });
    const bench = await example('login', handle, { '${env:API_PASSWORD}': state.password });
    expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 6 });
    expect(state.logins).toBe(3);
    expect(JSON.stringify([await bench.rows(), bench.logs])).not.toContain('made-up');
  });

  test('keeps its token and password out of the archive', async () => {
    const { origin, auths } = await api();
    const source = { type: 'api', request: { url: origin.url }, records: 'results', paginate: false, archive: true };
    const bench = testBench({ ...source, auth: auths.cookie });
    await bench.run();
    const [path] = await bench.paths('archive/');
    const archived = gunzipSync((await bench.store.blobs.get(`${path}`)) as Buffer).toString();
    expect(archived).toContain('"echo":"[redacted]"');
    expect(archived).not.toContain('made-up');
  });
});

describe('jwt', () => {
  const pair = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const privateKey = pair.privateKey.export({ type: 'sec1', format: 'pem' }).toString();
  const auth = { type: 'jwt', privateKey, algorithm: 'ES256', claims: { iss: 'loader' } };

  function verified(token: string) {
    const [head = '', body = '', signature = ''] = token.split('.');
    const key = { key: pair.publicKey, dsaEncoding: 'ieee-p1363' } as const;
    expect(verify('sha256', Buffer.from(`${head}.${body}`), key, Buffer.from(signature, 'base64url'))).toBe(true);
    return [head, body].map((part) => JSON.parse(Buffer.from(part, 'base64url').toString()));
  }

  test('is sent as a bearer, and signed anew before it expires', async () => {
    const origin = await serve(reply('ok'));
    const store = embeddedStore();
    let ahead = 0;
    const clock = { ...store.clock, now: () => Date.now() + ahead };
    const settings = { auth: { ...auth, privateKey: privateKey.replaceAll('\n', '\\n'), keyId: 'k1' } };
    const { send, redactor } = await workerFor(origin.url, settings, { ...store, clock });
    for (ahead of [0, 60_000, 260_000]) await send();
    const tokens = origin.hits.map(({ headers }) => `${headers.authorization}`.slice('Bearer '.length));
    expect(tokens.map((token) => token === tokens[0])).toEqual([true, true, false]);
    const [head, claims] = verified(`${tokens[0]}`);
    expect(head).toEqual({ alg: 'ES256', typ: 'JWT', kid: 'k1' });
    expect(claims).toEqual({ iss: 'loader', iat: claims.iat, exp: claims.iat + 300 });
    expect(redactor.text(`${tokens[2]}`)).toBe('[redacted]');
  });

  async function tokenEndpoint() {
    const forms: Record<string, string>[] = [];
    const origin = await serve(async (request, response, { pathname }) => {
      if (pathname === '/token') forms.push(Object.fromEntries(new URLSearchParams(await text(request))));
      response.end(JSON.stringify({ access_token: `granted-${forms.length}`, expires_in: 3600 }));
    });
    const sent = () => origin.hitsOf('/').map(({ headers }) => headers.authorization);
    return { origin, forms, sent, tokenUrl: `${origin.url}/token`, store: embeddedStore() };
  }

  test('is exchanged once for the fleet', async () => {
    const { origin, forms, sent, tokenUrl, store } = await tokenEndpoint();
    for (const _ of [1, 2])
      await (await workerFor(origin.url, { auth: { ...auth, tokenUrl, params: { scope: 'read' } } }, store)).send();
    expect(forms).toMatchObject([{ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', scope: 'read' }]);
    expect(verified(`${forms[0]?.assertion}`)[1]).toMatchObject({ iss: 'loader', aud: tokenUrl });
    expect(sent()).toEqual(['Bearer granted-1', 'Bearer granted-1']);
  });

  test('OAuth2 clients that differ in `params` have a token each', async () => {
    const { origin, forms, sent, tokenUrl, store } = await tokenEndpoint();
    for (const audience of ['a&b', 'c', 'a&b']) {
      const client = { type: 'oauth2', tokenUrl, clientId: 'weir', clientSecret: 'hush', params: { audience } };
      await (await workerFor(origin.url, { auth: client }, store)).send();
    }
    expect(forms.map(({ audience }) => audience)).toEqual(['a&b', 'c']);
    expect(sent()).toEqual(['Bearer granted-1', 'Bearer granted-2', 'Bearer granted-1']);
  });

  const request = { url: 'http://127.0.0.1:1/' };
  test.each([
    [{ auth: { ...auth, algorithm: 'RS256' } }, 'set `algorithm` to ES256'],
    [{ auth: { ...auth, algorithm: 'HS256' } }, 'set `algorithm` to ES256'],
    [{ auth: { ...auth, privateKey: 'made-up.pem' } }, 'auth.privateKey: expected the text of a private key'],
    [{ auth: { ...auth, claims: { exp: 1 } } }, '`auth.lifetime`'],
    [{ auth: { ...auth, params: { a: 1 } } }, 'needs `tokenUrl`'],
    [{ auth: { type: 'login', request, header: 'x-token' } }, 'needs `tokenPath`'],
    [{ auth: { type: 'login', request: { ...request, json: {}, form: {} } } }, 'only one of'],
    [{ auth: { type: 'form', ...request, fields: { a: 1 }, form: 'form[' } }, 'auth.form'],
    [{ auth: { type: 'sigv4', service: 'es' } }, 'auth.region'],
    [{ tls: { key: privateKey } }, 'both `cert` and `key`'],
    [{ tls: { ca: 'made-up.pem' } }, 'tls.ca: expected the text of a certificate in PEM'],
    [{ tls: { cert: privateKey, key: privateKey } }, 'tls.cert: expected the text'],
  ])('a faulty config is refused, and no key is quoted: %#', async (settings, said) => {
    const message = await refusal(resolve({ sources: { s: { ...API, ...settings } } }));
    expect(message).toContain(said);
    expect(message).not.toMatch(/made-up|BEGIN/);
  });
});

test("a login's secrets are credentials whatever their names, and the account's name is none", () => {
  const fields = { 'user[email]': '${env:A}', 'user[password]': 'x', kennwort: '${env:B}', remember: 'on' };
  const sources = {
    a: { auth: { type: 'form', fields }, tls: { cert: '${env:C}', key: 'x' } },
    b: { auth: { type: 'login', request: { json: { login: { name: '${env:D}', pwd: 'x' } }, body: 'x' } } },
    c: { auth: { type: 'jwt', privateKey: 'x', claims: { iss: '${env:E}' } } },
  };
  expect(findCredentials({ sources }).map(({ path }) => path.at(-1))).toEqual([
    'user[password]',
    'kennwort',
    'key',
    'pwd',
    'body',
    'privateKey',
  ]);
});
