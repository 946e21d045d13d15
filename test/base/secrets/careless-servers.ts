// Servers that repeat every secret that they are sent, and a config that sends them one of each kind.
import { text } from 'node:stream/consumers';
import { proxyTo } from '../../net/hosts/proxy-server.js';
import { type Handler, HTML, links, reply, serve } from '../../support/origin.js';
import { SECRETS } from './planted.js';

const escaped = (plain: string, spell: (code: number) => string) =>
  plain.replace(/[+/&=]/g, (char) => spell(char.charCodeAt(0)));
const asHtml = (plain: string) => escaped(plain, (code) => `&#x${code.toString(16)};`).replaceAll('&#x26;', '&amp;');
const asJson = (value: unknown) => escaped(JSON.stringify(value), (code) => `\\u00${code.toString(16).toUpperCase()}`);

/** An error quotes the first 200 characters of a body, which end in the middle of this one's secret. */
const acrossTheCut = (secret: string) => `${'no '.repeat(62)}${secret}`;

/** By reference, the values that are not in the environment. */
export const STORED = { '/shop/cookie': SECRETS.cookie, '/shop/query': SECRETS.query, 'shop/bearer': SECRETS.bearer };
/** Only its variable's name marks the secret in the feed's path as a credential. */
const variable = (kind: string) => `PLANTED_${kind}${kind === 'feed' ? '_TOKEN' : ''}`;
export const ENV = Object.fromEntries(Object.entries(SECRETS).map(([kind, value]) => [variable(kind), value]));

const env = (kind: keyof typeof SECRETS) => `\${env:${variable(kind)}}`;

export async function carelessServers() {
  const received: string[] = [];

  const handle: Handler = async (request, response, url) => {
    const { authorization = '', cookie, 'x-key': key } = request.headers;
    const login = authorization.startsWith('Basic ') ? atob(authorization.slice(6)) : undefined;
    const body = await text(request);
    const said = [key, cookie, authorization, login, ...url.searchParams.values(), request.url, body].filter(Boolean);
    received.push(...(said as string[]));
    const echo = said.join(' ');
    const send = (status: number, content: string, headers = {}) =>
      response.writeHead(status, { 'x-echo': echo, ...headers }).end(content);
    const back = `back=${encodeURIComponent(request.url ?? '')}`;
    const step = url.searchParams.get('step');

    switch (url.pathname.split('/')[1]) {
      case 'token':
        return send(200, asJson({ access_token: SECRETS.issuedAccess, refresh_token: SECRETS.issuedRefresh }));
      case 'no-token':
        return send(400, asJson({ error: 'no', error_description: acrossTheCut(SECRETS.client).slice(3) }));
      case 'site': {
        const targets = ['page', 'moved', 'down', 'empty', 'astray'].map((path) => `/${path}${url.search}`);
        return send(200, `<p>${asHtml(echo)}</p>${links(targets)}`, HTML);
      }
      case 'page':
        return send(200, `<title>${asHtml(echo)}</title><p>${asHtml(echo)}`, HTML);
      case 'moved':
        return send(302, '', { location: `/page?${back}` });
      case 'astray':
        return send(302, '', { location: `http://[${acrossTheCut(SECRETS.header).slice(8)}` });
      case 'empty':
        return send(200, acrossTheCut(SECRETS.header), HTML);
      case 'feed':
        return send(200, `<rss><channel><item><link>a</link><title>${asHtml(echo)}</title></item></channel></rss>`);
      case 'rows': {
        // A page, a redirect to another, and then an error, each at a URL that repeats the first one's.
        const next = (to: number) =>
          `/rows?${new URLSearchParams({ ...Object.fromEntries(url.searchParams), step: `${to}` })}`;
        if (step === '1') return send(307, '', { location: `${next(2)}&${back}` });
        if (step === '3') return send(500, asJson({ error: echo }));
        return send(200, asJson([{ id: `${step} ${said[0]}`, echo }]), { link: `<${next(step ? 3 : 1)}>; rel=next` });
      }
      default:
        return send(500, asHtml(echo));
    }
  };

  const origin = await serve(handle);
  const proxy = await proxyTo(origin, `me:${SECRETS.proxy}`);
  const listed = await proxyTo(origin, `me:${SECRETS.listedProxy}`);
  const withLogin = (url: string, password: string) => url.replace('//', `//me:${password}@`);
  const provider = await serve(reply(withLogin(listed.url, SECRETS.listedProxy)));

  const api = (options: object, request: object = {}) => ({
    type: 'api',
    request: { url: `${origin.url}/rows`, ...request },
    paginate: { type: 'link' },
    ...options,
  });
  const oauth2 = (path: string) => ({
    type: 'oauth2',
    tokenUrl: origin.url + path,
    clientId: 'me',
    clientSecret: env('client'),
    refreshToken: env('refresh'),
  });
  const site = {
    type: 'site',
    start: [`${origin.url}/site?key=${env('path')}`],
    sitemaps: [`${origin.url}/empty`],
    headers: { 'x-key': env('header'), cookie: 'id=${ssm:/shop/cookie}' },
  };
  const config = {
    name: 'test',
    defaults: { rate: 'unlimited', archive: true, retry: { server: [], parse: [], empty: [], tiers: [] } },
    sources: {
      pages: site,
      fields: { ...site, extract: [{ fields: { text: 'p', html: { css: 'p', type: 'html' } } }] },
      feed: { type: 'feed', url: `${origin.url}/feed/${env('feed')}/` },
      query: api({}, { params: { key: '${ssm:/shop/query}' }, method: 'POST', json: { key: env('body') } }),
      bearer: api({ auth: { type: 'bearer', token: '${secret:shop/bearer}' } }),
      basic: api({ auth: { type: 'basic', username: 'me', password: env('basic') } }),
      keyHeader: api({
        auth: { type: 'apiKey', header: 'x-key', value: env('keyHeader') },
        proxies: [withLogin(proxy.url, env('proxy'))],
      }),
      keyParam: api({
        auth: { type: 'apiKey', param: 'key', value: env('keyParam') },
        proxies: { from: withLogin(provider.url, env('listLogin')) },
      }),
      oauth2: api({ auth: oauth2('/token') }),
      refused: api({ auth: oauth2('/no-token') }),
    },
  };

  /** All that the servers were sent. The one secret that they only give out is added, once it has been. */
  function heard(): string {
    const logins = [proxy, listed, provider].flatMap(({ hits }) => hits.map(({ headers }) => JSON.stringify(headers)));
    const issued = origin.hitsOf('/token').map(() => SECRETS.issuedRefresh);
    return [...received, ...logins, ...issued].join('\n');
  }

  return { config, heard };
}
