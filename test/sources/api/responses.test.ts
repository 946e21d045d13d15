import { describe, expect, test } from 'vitest';
import { API, answer, problemsOf, walk } from '../../support/walk.js';

const read = async (body: string | Buffer, config = {}, status = 200, headers = {}) => [
  ...(await walk(config, () => answer(body, status, headers))).records.values(),
];

describe('a body', () => {
  const json = '[{"id":"é"}]';

  test.each([
    ['under a wrong type and charset', Buffer.from(json), 'text/html; charset=iso-8859-1'],
    ['behind a BOM', Buffer.from(`\uFEFF${json}`), 'application/json'],
    ['in UTF-16', Buffer.from(`\uFEFF${json}`, 'utf16le'), 'application/json'],
    ['in the charset that it declares', Buffer.from(json, 'latin1'), 'application/json; charset=windows-1252'],
  ])('is read %s', async (_name, body, type) => {
    expect(await read(body, {}, 200, { 'content-type': type })).toEqual([{ id: 'é' }]);
  });

  test('that does not fit its encoding fails, until `encoding` says what it is', async () => {
    const latin1 = Buffer.from(json, 'latin1');
    for (const type of ['application/json', 'application/json; charset=utf-8']) {
      await expect(read(latin1, {}, 200, { 'content-type': type })).rejects.toThrow('`encoding`');
      expect(await read(latin1, { encoding: 'latin1' }, 200, { 'content-type': type })).toEqual([{ id: 'é' }]);
    }
    expect(await read('[{"id":"\ufffd"}]')).toEqual([{ id: '\ufffd' }]);
    const parse = (field: 'text' | 'body') => (response: { text: string; body: Buffer }) =>
      JSON.parse(response[field].toString('latin1'));
    await expect(read(latin1, { hooks: { parse: parse('text') } })).rejects.toThrow('`encoding`');
    expect(await read(latin1, { hooks: { parse: parse('body') } })).toEqual([{ id: 'é' }]);
  });

  test('may be one record, nothing, or a list of plain values', async () => {
    expect(await read('{"id":1}')).toEqual([{ id: 1 }]);
    expect(await read('', { records: 'rows' }, 204)).toEqual([]);
    expect(await read('[7,null]', { key: 'value' })).toEqual([{ value: 7 }]);
    expect(await read('{"edges":[{"node":{"id":1}}]}', { records: '$.edges[*].node' })).toEqual([{ id: 1 }]);
  });

  test.each([
    ['<h1>Sign\n in</h1>', {}, 'parse', 'not JSON. It starts: <h1>Sign in</h1>'],
    [
      '{"items":[]}',
      { records: 'rows' },
      'fatal',
      '`records` (rows) is not in the response. The body starts: {"items":[]}',
    ],
    ['{"errors":[]}', { records: '$.edges[*].node' }, 'fatal', 'is not in the response'],
    ['null', { records: 'rows' }, 'fatal', 'is not in the response'],
    ['{"rows":[]}', { paginate: { type: 'link' } }, 'fatal', 'since `records` is not set, is not a list'],
    ['['.repeat(100_000), {}, 'fatal', 'limit of 256 levels'],
  ])('that fails says why (%#)', async (body, config, kind, message) => {
    await expect(read(body, config)).rejects.toMatchObject({ kind, message: expect.stringContaining(message) });
  });

  test('is never quoted as far as the middle of a word, which might be a secret', async () => {
    await expect(read(`${'x '.repeat(95)}hush-hush-hush-hush`, {}, 500)).rejects.toMatchObject({
      kind: 'server',
      message: expect.not.stringContaining('hush'),
    });
  });

  test('is whatever the parse hook makes of it', async () => {
    const parse = ({ text }: { text: string }) => ({
      rows: text.split('\n').map((line) => ({ id: BigInt(line), at: new Date(0) })),
    });
    const { records } = await walk({ records: 'rows', hooks: { parse } }, () => answer('9007199254740993'));
    expect(records.get('9007199254740993')).toMatchObject({ at: '1970-01-01T00:00:00.000Z' });
    await expect(read('x', { hooks: { parse } })).rejects.toMatchObject({
      kind: 'parse',
      message: expect.stringContaining('parse hook'),
    });
    await expect(read('x', { hooks: { parse: () => {} } })).rejects.toThrow('returned nothing');
  });
});

describe('a rule', () => {
  const responses = [
    { path: 'errors[0].type', equals: 'RATE_LIMITED', means: 'throttled', wait: '30s' },
    { status: [200, 400], contains: 'try again', means: 'retry' },
    { path: 'errors', means: 'error' },
    { path: 'last', equals: true, means: 'end' },
  ];
  const config = { records: 'rows', responses, paginate: { type: 'after', param: 'after' } };

  test.each([
    ['{"errors":[{"type":"RATE_LIMITED"}]}', {}, { waitMs: 30_000 }],
    ['{"errors":[{"type":"RATE_LIMITED"}]}', { 'retry-after': '2' }, { waitMs: 2000 }],
    ['<p>Please Try Again</p>', {}, { kind: 'server' }],
    [
      '{"rows":[],"errors":["no such field"]}',
      {},
      { kind: 'fatal', message: expect.stringMatching(/responses\[2\].*no such field/) },
    ],
  ])('sees through a 200 with %s', async (body, headers, thrown) => {
    await expect(read(body, config, 200, headers)).rejects.toMatchObject(thrown);
  });

  test('that means the end keeps the records that came with it', async () => {
    expect(await read('{"rows":[{"id":1}],"errors":[],"last":true}', config)).toEqual([{ id: 1 }]);
  });
});

test('params repeat, nest and replace those in the URL', async () => {
  const request = { url: `${API}/rows?a=1&keep=x,y`, params: { a: [2, 3], created: { gte: 5 }, none: null } };
  expect((await walk({ request }, () => [])).asked[0]?.url).toBe(`${API}/rows?keep=x,y&a=2&a=3&created%5Bgte%5D=5`);
});

test.each<[object, RegExp]>([
  [{ paginate: { type: 'token', param: 'a' } }, /^paginate: give either `path` or `header`/],
  [{ paginate: { type: 'offset', sizeParam: 'n' } }, /^paginate.size: /],
  [{ paginate: { type: 'page', in: 'json' } }, /^paginate.in: a GET has no body/],
  [{ incremental: { field: 'at', param: 'since', step: '1d' } }, /^incremental.step: needs `endParam`/],
  [{ incremental: { field: 'at', param: 'since', start: 'soon' } }, /^incremental.start: expected a time/],
  [{ incremental: { field: 'at', param: 'since', format: 'epoch' } }, /^incremental.format: /],
  [{ incremental: { type: 'token', param: 'since' } }, /^incremental.field: /],
  [{ records: 'a..b' }, /^records: .*not a path/],
  [{ responses: [{ means: 'end' }] }, /^responses.0: say which/],
  [{ request: { url: `${API}/{parent.id}` } }, /^request: .*needs `parent`/],
  [{ parent: 'p', request: { url: 'http://{parent.host}/' } }, /^request.url: /],
  [{ type: 'ids', to: 5 }, /^request.url: put \{id\}/],
  [{ type: 'ids', request: { url: `${API}/{id}` } }, /^to: give `to` or `latest`/],
  [{ type: 'ids', request: { url: `${API}/{from}/{to}` }, to: 5 }, /^step: /],
  [{ type: 'ids', request: { url: `${API}/{id}` }, to: 'many' }, /^to: expected a whole number/],
])('the config %j is refused', (config, problem) => {
  expect(problemsOf(config)).toEqual([expect.stringMatching(problem)]);
});
