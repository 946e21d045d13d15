import { describe, expect, test } from 'vitest';
import { Skipped } from '../../../shared/base/failures.js';
import { cookies } from '../../../shared/net/layers/cookies.js';
import { redirects } from '../../../shared/net/layers/redirects.js';
import { html, redirect, reply, routes, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { failureOf, get, sender } from '../wire/sender.js';

const browser = (follows?: (url: string) => boolean) =>
  redirects(follows)(cookies({ options: { cookies: true } })(sender()));

describe('redirects', () => {
  test('twenty are followed, and one more fails', async () => {
    const origin = await serve((request, response, url) => {
      const left = Number(url.pathname.slice(1));
      (left > 0 ? redirect(`${left - 1}#top`) : html('end'))(request, response, url);
    });
    expect(await browser()(get(`${origin.url}/20`))).toMatchObject({ url: `${origin.url}/0`, status: 200 });
    expect(await failureOf(browser()(get(`${origin.url}/21`)))).toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining('20 redirects'),
    });
  });

  test.each([
    [301, 'POST', 'POST'],
    [302, 'POST', 'POST'],
    [302, 'PUT', 'PUT'],
    [303, 'PUT', 'GET'],
    [307, 'POST', 'POST'],
    [308, 'POST', 'POST'],
  ])('after a %i, a %s is a %s', async (status, method, then) => {
    const origin = await serve(
      routes({ '/': redirect('/echo', status), '/echo': (request, response) => request.pipe(response) }),
    );
    const { body } = await browser()({
      url: origin.url,
      method,
      headers: { 'content-type': 'text/plain' },
      body: 'sent',
    });
    const { method: used, headers } = origin.hits[1];
    expect([used, body.toString(), headers['content-type']]).toEqual(
      then === 'GET' ? [then, '', undefined] : [then, 'sent', 'text/plain'],
    );
  });

  test.each([
    ['UTF-8', Buffer.from('/café?q=é').toString('latin1'), '/caf%C3%A9?q=%C3%A9'],
    ['Latin-1', '/caf\xe9', '/caf%E9'],
    ['a space', '/a b', '/a%20b'],
    ['a stray percent sign', '/100%', '/100%'],
  ])('a Location with %s gives the server its own bytes', async (_name, location, target) => {
    const origin = await serve(
      routes({
        '/': (_request, response) =>
          response.socket?.end(`HTTP/1.1 302 Found\r\nLocation: ${location}\r\n\r\n`, 'latin1'),
      }),
    );
    await browser()(get(origin.url));
    expect(origin.hits[1].target).toBe(target);
  });

  test.each(['http://[bad', 'ftp://127.0.0.1/file'])('a Location of %s fails for good', async (location) => {
    const origin = await serve(redirect(location));
    expect(await failureOf(browser()(get(origin.url)))).toMatchObject({ kind: 'fatal' });
  });

  test('one without a Location is the response', async () => {
    const origin = await serve(reply('moved', {}, 301));
    expect((await browser()(get(origin.url))).status).toBe(301);
  });

  test('a refused one is an outcome, and is not requested', async () => {
    const origin = await serve(redirect('/elsewhere'));
    expect(await failureOf(browser(() => false)(get(origin.url)))).toEqual(new Skipped('outOfScope'));
    expect(origin.hits).toHaveLength(1);
  });

  test('a POST that has moved to another origin is a doubt, and its body is not sent there', async () => {
    const other = await serve(html('end'));
    const { url } = await serve(redirect(other.url, 301));
    await expect(browser()({ url, method: 'POST', headers: {}, body: 'sent' })).rejects.toMatchObject({
      doubt: { kind: 'request-redirected' },
    });
    expect(other.hits).toEqual([]);
  });

  test("an API's request has its headers again after a detour, and its query beside a new slash", async () => {
    const origin = await serve(routes({ '/rows': redirect('/rows/', 301), '/rows/': html('end') }));
    const other = await serve(redirect(`${origin.url}/rows?state=open`));
    const home = { origin: origin.url, headers: { 'x-tenant': 'a' } };
    const { url } = await browser()({ url: other.url, method: 'GET', headers: {}, home });
    const tenants = [...other.hits, ...origin.hits].map(({ headers }) => headers['x-tenant']);
    expect([url, tenants]).toEqual([`${origin.url}/rows/?state=open`, [undefined, 'a', 'a']]);
  });

  test("a redirect's own body is never read", async () => {
    const origin = await serve(
      routes({ '/': reply('not gzip', { location: '/end', 'content-encoding': 'gzip' }, 302), '/end': 'end' }),
    );
    expect((await browser()(get(origin.url))).body.toString()).toBe('end');
  });

  test('credentials stay with their origin, and validators with their URL', async () => {
    const other = await serve(html('other'));
    const origin = await serve(
      routes({ '/': redirect('/next'), '/next': redirect(other.url.replace('//', '//me:hush@')) }),
    );
    const secrets = { authorization: 'Bearer hush', cookie: 'a=hush', 'x-token': 'hush' };
    const response = await browser()(
      get(origin.url, { headers: { ...secrets, 'accept-language': 'de', 'if-none-match': '"1"' } }),
    );
    expect(origin.hits[1].headers).toMatchObject(secrets);
    expect(origin.hits[1].headers['if-none-match']).toBeUndefined();
    expect(JSON.stringify([other.hits[0].headers, response.url])).not.toContain('hush');
    expect(other.hits[0].headers['accept-language']).toBe('de');
  });
});

describe('cookies', () => {
  const sets = (...lines: string[]) => reply('', { 'set-cookie': lines });

  test('one set by a redirect to the same URL ends the loop', async () => {
    const origin = await serve((request, response, url) =>
      (request.headers.cookie ? html('in') : reply('', { location: '/', 'set-cookie': 'seen=1' }, 302))(
        request,
        response,
        url,
      ),
    );
    expect((await browser()(get(origin.url))).body.toString()).toBe('in');
  });

  test('one that comes with a body that cannot be read is kept', async () => {
    const origin = await serve(
      routes({ '/': reply('not gzip', { 'content-encoding': 'gzip', 'set-cookie': 'a=1' }), '/next': html('') }),
    );
    const send = browser();
    await failureOf(send(get(origin.url)));
    await send(get(`${origin.url}/next`));
    expect(origin.hits[1].headers.cookie).toBe('a=1');
  });

  test('one that comes with a 429 goes with the next try', async () => {
    const refusal = reply('', { 'retry-after': '0', 'set-cookie': 'turn=1' }, 429);
    const origin = await serve((request, response, url) =>
      (origin.hits.length === 1 ? refusal : html('<h1>in</h1>'))(request, response, url),
    );
    await createProject({ sources: { s: { type: 'site', start: [origin.url], robots: false } } }).exits(0, 'run');
    expect(origin.hits.map((hit) => hit.headers.cookie)).toEqual([undefined, 'turn=1']);
  });

  test('paths, expiry, hosts and bad lines are heeded', async () => {
    const other = await serve(html(''), { host: '127.0.0.2' });
    const origin = await serve(
      routes({
        '/': sets(
          'a=1; Expires=Wed, 01 Jan 2200 00:00:00 GMT',
          'b=2; Path=/b',
          'c=3; Max-Age=0',
          'd=4; Domain=127.0.0.2',
          ';;',
          `e=${'x'.repeat(5000)}`,
        ),
      }),
    );
    const send = browser();
    for (const url of [origin.url, `${origin.url}/a`, `${origin.url}/b`, other.url]) await send(get(url));
    expect([...origin.hits, ...other.hits].map((hit) => hit.headers.cookie)).toEqual([
      undefined,
      'a=1',
      'b=2; a=1',
      undefined,
    ]);
  });

  test("the request's own stay until the site replaces them", async () => {
    const origin = await serve(sets('session=new'));
    const send = browser();
    for (const _turn of [1, 2]) await send(get(origin.url, { headers: { cookie: 'session=old; consent=yes' } }));
    expect(origin.hits[1].headers.cookie).toBe('consent=yes; session=new');
  });

  test('a site keeps only its newest 180', async () => {
    const origin = await serve(sets(...Array.from({ length: 200 }, (_, n) => `c${n}=1`)));
    const send = browser();
    for (const _turn of [1, 2]) await send(get(origin.url));
    const sent = origin.hits[1].headers.cookie?.split('; ');
    expect([sent?.length, sent?.[0]]).toEqual([180, 'c20=1']);
  });
});
