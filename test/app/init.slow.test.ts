// Each made-up API is drafted by `weir init`, and the YAML that comes of it is then run to its end.
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { configText } from '../../shared/app/init/draft.js';
import { draftSource } from '../../shared/app/init/draft-source.js';
import { testBench } from '../support/engine.js';
import { type Handler, html, links, redirect, reply, routes, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { range } from '../support/walk.js';
import { zipOf } from '../support/zip.js';

const ROWS = range(1, 47).map((n) => ({ id: n, group: n % 3, name: `row ${n}` }));
const SIZE = 10;
const json = (value: unknown, headers = {}, status = 200) =>
  reply(JSON.stringify(value), { 'content-type': 'application/json', ...headers }, status);

/** A server, as a function of the query. */
type Api = (get: (name: string, otherwise?: number) => number, url: URL) => Handler;
const handlerOf =
  (api: Api): Handler =>
  (request, response, url) =>
    api((name, otherwise = 0) => Number(url.searchParams.get(name) ?? otherwise), url)(request, response, url);

const from = (offset: number, rows: object[] = ROWS) => rows.slice(offset, offset + SIZE);
const ifMore = <T>(offset: number, value: T) => (offset + SIZE < ROWS.length ? value : null);
const token = (offset: number) => ifMore(offset, `t${btoa(`${offset + SIZE}`)}`);
const offsetIn = (url: URL, name: string) => Number(atob(url.searchParams.get(name)?.slice(1) ?? ''));
const byToken =
  (param: string, envelope: (rows: object[], next: string | null) => object): Api =>
  (_get, url) =>
    json(envelope(from(offsetIn(url, param)), token(offsetIn(url, param))));
const byLink =
  (envelope: (rows: object[], next: string | null, isFirst: boolean) => object): Api =>
  (get, url) =>
    json(
      envelope(from(get('at')), ifMore(get('at'), `${url.origin}${url.pathname}?at=${get('at') + SIZE}`), !get('at')),
    );
const byPage =
  (param: string, first: number, envelope: (rows: object[], page: number) => object): Api =>
  (get) =>
    json(envelope(from((Math.max(first, get(param, first)) - first) * SIZE), get(param, first)));
const csvOf = (rows: object[], delimiter = ',') =>
  [Object.keys(rows[0] ?? ROWS[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(delimiter)}\r\n`).join('');
const xmlOf = (rows: object[]) =>
  (rows as typeof ROWS).map(({ id, name }) => `<Thing id="${id}"><name>${name}</name></Thing>`).join('');
const ndjson = ROWS.map((row) => JSON.stringify(row)).join('\n');

async function drafted(url: string, headers: string[] = []) {
  const draft = await draftSource({ url, headers, rate: 'unlimited' });
  const text = configText(draft, 'yaml', 'test', 'schema.json');
  return { draft, text, source: parse(text).sources[draft.name] };
}

async function run(source: object, secrets = {}) {
  const bench = testBench({ ...source, rate: 'unlimited' }, { secrets });
  const summary = await bench.run();
  return { ...summary, stored: await bench.rows() };
}

async function readAll(api: Api, path = '/v1/things', count = ROWS.length) {
  const origin = await serve(handlerOf(api));
  const result = await drafted(origin.url + path);
  expect(origin.hits.length, 'requests').toBeLessThan(45);
  expect(await run(result.source), result.text).toMatchObject({ status: 'complete', inserts: count, rows: count });
  return result;
}

const PAGED: [string, object, Api][] = [
  [
    'a next link and a count',
    { type: 'link', path: 'next', totalPath: 'count' },
    byLink((results, next) => ({ count: 47, next, results })),
  ],
  [
    'a Link header',
    { type: 'link' },
    (get) => json(from(get('at')), ifMore(get('at'), { link: `<?at=${get('at') + SIZE}>; rel="next"` }) ?? {}),
  ],
  [
    'OData',
    { path: '["@odata.nextLink"]' },
    byLink((value, next) => ({ value, '@odata.nextLink': next ?? undefined })),
  ],
  ['OData 2', { path: 'd.__next' }, byLink((results, next) => ({ d: { results, __next: next ?? undefined } }))],
  [
    'HAL',
    { path: '_links.next.href' },
    byLink((things, href) => ({
      _embedded: { things },
      _links: { self: { href: '/' }, ...(href && { next: { href } }) },
    })),
  ],
  ['JSON:API', { path: 'links.next' }, byLink((data, next) => ({ included: [...ROWS], data, links: { next } }))],
  [
    'Hydra',
    { type: 'link' },
    byLink((rows, next) => ({ 'hydra:member': rows, 'hydra:view': { 'hydra:next': next ?? undefined } })),
  ],
  [
    'a list of links',
    { path: `$["link"][?@.relation=='next'].url` },
    byLink((rows, url, isFirst) => ({
      resourceType: 'Bundle',
      id: 'b',
      link: [
        ...(isFirst ? [] : [{ relation: 'previous', url: '/v1/things' }]),
        ...(url ? [{ relation: 'next', url }] : []),
      ],
      entry: rows.map((resource) => ({ resource })),
    })),
  ],
  ['a link in an object', { path: 'next_page.uri' }, byLink((data, uri) => ({ data, next_page: uri && { uri } }))],
  [
    'a nested cursor',
    { type: 'token', param: 'cursor' },
    byToken('cursor', (members, next) => ({ ok: true, members, response_metadata: { next_cursor: next ?? '' } })),
  ],
  [
    'a page token',
    { param: 'pageToken' },
    byToken('pageToken', (files, next) => ({ files, nextPageToken: next ?? undefined })),
  ],
  [
    'a cursor under another name',
    { param: 'start_cursor' },
    byToken('start_cursor', (results, next) => ({ results, next_cursor: next, has_more: !!next })),
  ],
  [
    'an opaque offset',
    { type: 'token', param: 'offset' },
    byToken('offset', (records, next) => ({ records, offset: next ?? undefined })),
  ],
  [
    'an after in an object',
    { path: 'paging.next.after' },
    byToken('after', (results, after) => ({ results, ...(after && { paging: { next: { after } } }) })),
  ],
  [
    'a connection',
    { path: 'data.things.pageInfo.endCursor', param: 'after' },
    byToken('after', (rows, next) => ({
      data: {
        things: { edges: rows.map((node) => ({ node })), pageInfo: { endCursor: next ?? 'tend', hasNextPage: !!next } },
      },
    })),
  ],
  [
    'a cursor that never ends',
    { type: 'token' },
    (_get, url) =>
      json({
        items: from(offsetIn(url, 'cursor')),
        cursor: `t${btoa(`${Math.min(47, offsetIn(url, 'cursor') + SIZE)}`)}`,
      }),
  ],
  [
    'a token in a header',
    { header: 'x-next-token' },
    (_get, url) => json(from(offsetIn(url, 'token')), { 'x-next-token': token(offsetIn(url, 'token')) ?? '' }),
  ],
  [
    'the last id, from a server that refuses unknown parameters',
    { type: 'after', param: 'starting_after', hasMorePath: 'has_more' },
    (get, url) =>
      [...url.searchParams.keys()].some((name) => name !== 'starting_after')
        ? json({ error: 'unknown parameter' }, {}, 400)
        : json({ object: 'list', data: from(get('starting_after')), has_more: !!ifMore(get('starting_after'), 1) }),
  ],
  [
    'an offset and a total',
    { type: 'offset', totalPath: 'total' },
    (get) => json({ warnings: [], offset: get('offset'), total: 47, items: from(get('offset')) }),
  ],
  [
    'an offset that is echoed',
    { param: 'startAt' },
    (get) => json({ startAt: get('startAt'), total: 47, issues: from(get('startAt')) }),
  ],
  [
    'an offset from 1',
    { param: 'startIndex' },
    (get) => json({ totalResults: 47, Resources: from(Math.max(1, get('startIndex')) - 1) }),
  ],
  ['an offset with no sign of it', { type: 'offset', param: '$skip' }, (get) => json({ value: from(get('$skip')) })],
  [
    'pages from 0',
    { type: 'page', first: 0, totalPath: 'totalElements' },
    byPage('page', 0, (content, number) => ({ content, number, totalElements: 47, sort: [], last: number === 4 })),
  ],
  [
    'pages with a last page',
    { type: 'page', param: 'page' },
    byPage('page', 1, (data, page) => ({ data, meta: { current_page: page, last_page: 5, total: 47 } })),
  ],
  [
    'a next page number',
    { param: 'page' },
    byPage('page', 1, (things, page) => ({ things, next_page: page < 5 ? page + 1 : null })),
  ],
  ['pages with no sign of them', { type: 'page', param: 'page' }, byPage('page', 1, (rows) => rows)],
  ['pages behind a pair', { type: 'page' }, byPage('page', 1, (rows, page) => [{ page, pages: 5 }, rows])],
  [
    'records that change with each request',
    { type: 'offset' },
    (get) => json(from(get('skip')).map((row) => ({ ...row, photo: `/p?sig=${performance.now()}` }))),
  ],
  [
    'XML with a token',
    { type: 'token', param: 'token' },
    (_get, url) =>
      reply(
        `<?xml version="1.0"?><List>${xmlOf(from(offsetIn(url, 'token')))}<NextToken>${token(offsetIn(url, 'token')) ?? ''}</NextToken></List>`,
      ),
  ],
  [
    'CSV in pages',
    { type: 'page' },
    (get) => reply(csvOf(from((get('page', 1) - 1) * SIZE)), { 'content-type': 'text/csv' }),
  ],
];

describe('an API', () => {
  test.each(PAGED)('with %s is read whole', async (_name, paginate, api) => {
    const { source, text } = await readAll(api);
    expect(source.paginate).toMatchObject(paginate);
    expect(source.key).toMatch(/id("\])?$/);
    expect(text).toContain('Proven on');
  });

  test('that is longer than init reads, and whose URL names a later page, is read from its start', async () => {
    const rows = range(1, 135).map((id) => ({ id }));
    const { source } = await readAll(
      (get) => json(from((get('page', 1) - 1) * SIZE, rows)),
      '/things?page=3&kind=a',
      135,
    );
    expect(source.request.url).toMatch(/\/things\?kind=a$/);
  });

  test('that answers 404 after a full last page gets a rule', async () => {
    const api: Api = (get) => (get('page') > 4 ? json({}, {}, 404) : json(from((get('page', 1) - 1) * SIZE)));
    expect((await readAll(api, '/things', 40)).source.responses).toEqual([{ status: 404, means: 'end' }]);
  });

  test('that fails once on its second page is still found to page', async () => {
    let faults = 1;
    const api: Api = (get) =>
      get('page') === 2 && faults-- > 0 ? json({}, {}, 502) : json(from((get('page', 1) - 1) * SIZE));
    expect((await readAll(api)).text).toContain('Proven on 47 records');
  });

  test('that ignores every parameter gets no paging', async () => {
    expect((await readAll(() => json({ data: ROWS }))).source.paginate).toBeUndefined();
  });

  test('whose one page may grow gets paging that is marked as unproven', async () => {
    const { source, text } = await readAll((get) => json(get('page', 1) === 1 ? ROWS : []));
    expect([source.paginate.type, /Unsure: .*no second page/.test(text), text.includes('Proven')]).toEqual([
      'page',
      true,
      false,
    ]);
  });

  test.each([{ total: 47 }, { next_cursor: 'abc' }])(
    'that says %j and cannot be paged does not run green',
    async (sign) => {
      const { source, text } = await drafted((await serve(json({ ...sign, data: from(0) }))).url);
      expect(text).toMatch(/Unsure: .*no usual way of paging/);
      expect(await run(source)).toMatchObject({ status: 'partial', rows: SIZE });
    },
  );
});

describe('the key', () => {
  test.each<[string, string, (n: number) => unknown]>([
    ['an id that repeats on a later page', 'uuid', (n) => ({ id: n % 20, uuid: `u${n}` })],
    ["another record's id", '$', (n) => ({ customer_id: n % 120, amount: n })],
    ['a nested id of a related record', '$', (n) => ({ owner: { id: n % 120 }, amount: n })],
    ['the id that is named after the list', 'thing_id', (n) => ({ customer_id: n, thing_id: n })],
    ['plain values', 'value', (n) => n],
  ])('with %s is %s', async (_name, key, row) => {
    const rows = range(1, 125).map(row) as object[];
    expect((await readAll((get) => json(from((get('page', 1) - 1) * SIZE, rows)), '/things', 125)).source.key).toBe(
      key,
    );
  });
});

describe('a file', () => {
  const accented = ROWS.map(({ id }) => ({ sku: `s${id}`, name: 'Café crème à la française' }));
  test.each<[string, object, string | Buffer]>([
    ['things.csv', { format: 'csv', key: 'id' }, csvOf(ROWS)],
    ['download', { format: 'csv', key: 'id' }, `\ufeffAll things\r\n\r\n${csvOf(ROWS, ';')}`],
    ['old.csv', { format: 'csv', key: 'sku', encoding: 'windows-1252' }, Buffer.from(csvOf(accented), 'latin1')],
    ['things.csv.gz', { format: 'csv' }, gzipSync(csvOf(ROWS, '\t'))],
    ['things.json', { format: 'ndjson' }, ndjson],
    ['things.zip', { format: 'csv' }, zipOf({ 'README.txt': 'Hello', 'things.csv': csvOf(ROWS) })],
    ['dump', { format: 'ndjson' }, gzipSync(ndjson)],
    [
      'things.xml',
      { format: 'xml', records: 'Export.Things.Thing' },
      `<Export><Info><by>me</by></Info><Things>${xmlOf(ROWS)}</Things></Export>`,
    ],
    ['map.json', { records: '$.*' }, JSON.stringify(Object.fromEntries(ROWS.map((row) => [row.name, row])))],
  ])('named %s is told by its content', async (name, settings, body) => {
    const { source } = await readAll(() => reply(body, { 'content-type': 'application/octet-stream' }), `/${name}`);
    expect([source.paginate, source]).toMatchObject([undefined, settings]);
  });

  test('that is large is read as a stream', async () => {
    const body = gzipSync(csvOf(range(1, 3000).map((id) => ({ id, text: 'x'.repeat(500) }))));
    expect((await readAll(() => reply(body), '/big.csv', 3000)).source.key).toBe('id');
  });
});

test('a site is read by its links and its sitemap, and a feed as a feed', async () => {
  const table: Record<string, Handler | string> = {
    '/': `<h1>Home</h1>${links(['/a'])}`,
    '/a': '<h1>A</h1>',
    '/b': '<h1>B</h1>',
    '/feed': reply(
      '<rss version="2.0"><channel><title>t</title><item><guid>1</guid><title>One</title></item></channel></rss>',
    ),
  };
  const { url } = await serve(routes(table));
  table['/sitemap.xml'] = reply(`<urlset><url><loc>${url}/b</loc></url></urlset>`, { 'content-type': 'text/xml' });
  for (const [path, type, rows] of [
    ['/', 'site', 3],
    ['/sitemap.xml', 'site', 1],
    ['/feed', 'feed', 1],
  ] as const) {
    const { source } = await drafted(url + path);
    expect([source.type, await run(source)]).toMatchObject([type, { status: 'complete', rows }]);
  }
});

test('credentials become variables, and other headers stay', async () => {
  vi.stubEnv('MY_TOKEN', 'bearer-value');
  const origin = await serve((request, response, url) => {
    const { authorization, 'x-api-key': key, 'x-tenant': tenant } = request.headers;
    const isKnown =
      [authorization, key, tenant, url.searchParams.get('api_key')].join() ===
      'Bearer bearer-value,header-value,acme,query-value';
    json(isKnown ? ROWS : { error: `${key} is wrong` }, {}, isKnown ? 200 : 401)(request, response, url);
  });
  const headers = ['Authorization: Bearer bearer-value', 'X-Api-Key: header-value', 'X-Tenant: acme'];
  const { draft, text, source } = await drafted(`${origin.url}/things?api_key=query-value`, headers);
  vi.unstubAllEnvs();
  expect(text).not.toContain('-value');
  expect(draft.unset.map(({ name }) => name)).toEqual(['THINGS_API_KEY', 'NEW_THINGS_API_KEY']);
  const secrets = {
    '${env:MY_TOKEN}': 'bearer-value',
    '${env:THINGS_API_KEY}': 'header-value',
    '${env:NEW_THINGS_API_KEY}': 'query-value',
  };
  expect((await run(source, secrets)).rows).toBe(47);
  await expect(drafted(origin.url, headers)).rejects.toThrow(/HTTP 401.*\$\{env:\w+\} is wrong/);
  const withLogin = await drafted(`${(await serve(json(ROWS))).url.replace('//', '//me:pass%40word@')}/things`);
  expect(withLogin.source.auth).toEqual({ type: 'basic', username: 'me', password: '${env:THINGS_PASSWORD}' });
});

test('odd field names stay text in the config and its comments', async () => {
  const odd = 'a\nrate: 1/h\u2028\u0085 #${env:HOME}"\'';
  const { text, source } = await readAll(() => json({ [odd]: ROWS, [`${odd}2`]: from(0) }));
  expect(Object.keys(source)).toEqual(['type', 'request', 'records', 'key']);
  expect(text).not.toMatch(/[\u2028\u0085]/);
});

test('the command writes a config that runs, and writes nothing over a config or for a URL that fails', async () => {
  const origin = await serve(
    routes({
      '/things': json(ROWS),
      '/private': redirect('/login'),
      '/login': html('<input type="password">'),
      '/doc': reply('%PDF-1.7'),
    }),
  );
  const project = createProject();
  for (const [path, message] of [
    ['/gone', 'HTTP 404'],
    ['/private', 'sign-in'],
    ['/doc', 'no HTML'],
  ])
    await expect(drafted(origin.url + path)).rejects.toThrow(message);
  await project.exits(1, 'init', `${origin.url}/gone`);
  await project.ok('init', `${origin.url}/things`, '--format', 'json');
  const asked = origin.hits.length;
  await project.exits(2, 'init', `${origin.url}/things`);
  expect(origin.hits).toHaveLength(asked);
  await project.ok('run');
  expect(project.rows('things')).toHaveLength(47);
});

test('a total in a header is checked, so a list that init cannot page is in doubt', async () => {
  const counted = { 'x-total-count': String(ROWS.length) };
  const { source: paged } = await readAll((get) => json(from(get('offset')), counted));
  expect(paged.paginate).toMatchObject({ type: 'offset', totalHeader: 'x-total-count' });

  const origin = await serve(handlerOf((get) => json(from(get('unheard_of')), counted)));
  const { source } = await drafted(`${origin.url}/things`);
  expect(await run(source)).toMatchObject({
    status: 'partial',
    doubts: [{ kind: 'short-of-total', message: expect.stringContaining('47 at `totalHeader` (x-total-count)') }],
  });
});
