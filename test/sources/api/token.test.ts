import { describe, expect, test } from 'vitest';
import { API, type Asked, answer, range, rowsOf, walk } from '../../support/walk.js';

const token = (more = {}) => ({ records: 'rows', paginate: { type: 'token', path: 'next', param: 'at', ...more } });
/** Thirty rows, ten a page. */
function byToken({ query }: Asked) {
  const at = Number(query.at ?? 0);
  return { rows: rowsOf(at + 1, at + 10), next: at < 20 ? at + 10 : null };
}
const script =
  (...answers: unknown[]) =>
  () =>
    answers.shift();

describe('tokens', () => {
  test.each([[null], [''], [undefined], [{}], [false]])('end at %j, and go on past an empty page', async (last) => {
    const server = script(
      { rows: rowsOf(1, 2), next: 'a+b=&' },
      { rows: null, next: 0 },
      { rows: rowsOf(3, 4), next: last },
    );
    const { asked, ids, doubt } = await walk(token(), server);
    expect(asked.map(({ query }) => query.at)).toEqual([undefined, 'a+b=&', '0']);
    expect({ ids, doubt }).toEqual({ ids: range(1, 4) });
  });

  test('start from `initial`, even an empty one, and may come in a header', async () => {
    const config = { paginate: { type: 'token', header: 'X-Next', param: 'at', initial: '' } };
    const { asked } = await walk(config, script(answer(rowsOf(1, 2), 200, { 'x-next': 'b' }), rowsOf(3, 4)));
    expect(asked.map(({ url }) => url)).toEqual([`${API}/rows?at=`, `${API}/rows?at=b`]);
  });

  test('are spread if they are objects, and leave nothing behind', async () => {
    const config = token({ param: undefined, initial: { continue: '' } });
    const server = script(
      { rows: [], next: { continue: '-||', from: 'B' } },
      { rows: [], next: { continue: '||' } },
      { rows: [] },
    );
    const { asked } = await walk(config, server);
    expect(asked.map(({ query }) => query)).toEqual([
      { continue: '' },
      { continue: '-||', from: 'B' },
      { continue: '||' },
    ]);
  });

  test('go into a JSON body with every digit, and make another task at the same URL', async () => {
    const request = { url: `${API}/graphql`, json: { query: '{ rows { id } }', variables: { tag: 'x' } } };
    const config = {
      ...token({ in: 'json', param: 'variables.after', sizeParam: 'variables.first', size: 2 }),
      request,
    };
    const { asked } = await walk(config, script(answer('{"rows":[],"next":[9007199254740993,1.50]}'), { rows: [] }));
    expect(asked.map(({ method, headers, body }) => [method, headers['content-type'], body])).toEqual([
      ['POST', 'application/json', '{"query":"{ rows { id } }","variables":{"tag":"x","first":2}}'],
      [
        'POST',
        'application/json',
        '{"query":"{ rows { id } }","variables":{"tag":"x","first":2,"after":[9007199254740993,1.50]}}',
      ],
    ]);
  });

  test('may name a snapshot, and stay the same to its end', async () => {
    const pages = [...range(0, 11).map((page) => rowsOf(page * 2 + 1, page * 2 + 2)), []];
    const { ids, doubt } = await walk(token(), () => ({ rows: pages.shift(), next: 'scroll' }));
    expect({ ids, doubt }).toEqual({ ids: range(1, 24) });
  });

  test.each([1, 2, 7, 50])('in a cycle of %i are found', async (length) => {
    const { doubt, asked } = await walk(token(), ({ query }) => {
      const at = Number(query.at ?? 0);
      return { rows: [{ id: at }], next: (at % length) + 1 };
    });
    expect(doubt).toMatch(/form a cycle/);
    expect(asked.length).toBeLessThanOrEqual(length * 3 + 1);
  });

  test.each<[string, () => object, RegExp]>([
    ['the same records', () => ({ rows: rowsOf(1, 3), next: Math.random() }), /ignores the token/],
    ['empty pages', () => ({ rows: [], next: Math.random() }), /1000 empty pages/],
    ['more, but no token', () => ({ rows: rowsOf(1, 3), more: true }), /gives no token/],
    ['a huge token', () => ({ rows: [], next: 'x'.repeat(70_000) }), /over the limit/],
  ])('are in doubt if the server keeps giving %s', async (_name, server, cause) => {
    expect((await walk(token({ hasMorePath: 'more' }), server)).doubt).toMatch(cause);
  });

  test('are in doubt if they end short of the count', async () => {
    const { doubt } = await walk(token({ totalPath: 'total' }), (asked) => ({
      ...byToken(asked),
      total: asked.query.at ? 0 : 31,
    }));
    expect(doubt).toMatch(/30 distinct records, short of the server's own count of 31/);
  });
});

describe('an expired token', () => {
  const refusing = (times: number, refusal: unknown) => {
    let left = times;
    return (asked: Asked) => (asked.query.at === '20' && left-- > 0 ? refusal : byToken(asked));
  };

  test.each([
    ['410', 3, answer('', 410), []],
    ['400 that says so', 3, answer('{"error":"Cursor Expired"}', 400), []],
    ['bare 404', 1, answer('', 404), []],
    ['200 that a rule names', 2, { error: 'stale' }, [{ path: 'error', equals: 'stale', means: 'expired' }]],
  ])('restarts the list after a %s', async (_name, times, refusal, responses) => {
    const { ids, counts, doubt } = await walk({ ...token(), responses }, refusing(times, refusal));
    expect({ ids, counts, doubt }).toEqual({ ids: range(1, 30), counts: { restarts: times } });
  });

  test('gives up in the end', async () => {
    expect((await walk(token(), refusing(9, answer('', 410)))).doubt).toMatch(/expired in each of 4 walks/);
    await expect(walk(token(), refusing(2, answer('no', 400)))).rejects.toThrow('HTTP 400: no');
    await expect(walk(token(), () => answer('', 410))).rejects.toThrow('HTTP 410');
  });
});

describe('after', () => {
  const after = { paginate: { type: 'after', field: 'id', param: 'after' } };

  test("carries the last record's field until a page is empty", async () => {
    const { asked } = await walk(after, script(answer('[{"id":1},{"id":9007199254740993}]'), []));
    expect(asked.map(({ query }) => query.after)).toEqual([undefined, '9007199254740993']);
  });

  test('ends where a server that includes that record has no other', async () => {
    const { ids, doubt } = await walk(after, ({ query }) => rowsOf(Number(query.after ?? 1), 25).slice(0, 10));
    expect({ ids, doubt }).toEqual({ ids: range(1, 25) });
  });

  test('names a field that is missing, and a param that is ignored', async () => {
    await expect(walk({ paginate: { ...after.paginate, field: 'seq' } }, () => rowsOf(1, 2))).rejects.toThrow(
      /\(seq\)/,
    );
    expect((await walk(after, () => rowsOf(1, 2))).doubt).toMatch(/cycle/);
  });
});

describe('link', () => {
  const request = { url: `${API}/rows`, params: { state: 'all' }, headers: { 'x-key': 'k', accept: 'a/b' } };
  const second = async (link: string, more = {}) =>
    (await walk({ request, paginate: { type: 'link' }, ...more }, script(answer([], 200, { link }), []))).asked[1];

  test.each([
    ['</a?p=1>; rel="first", <?f=a,b;c&p=2>; rel="next"', `${API}/rows?f=a,b;c&p=2&state=all`],
    ['</a>; title="x, <b>; rel=next"; rel=prev, </b>; REL=next', `${API}/b`],
    [`<${API}/c?q='x'%7e+y>; rel="last next"`, `${API}/c?q='x'%7e+y`],
    ['</a.css>; rel=preload; crossorigin, </b>; rel=next', `${API}/b`],
    ['</a>; rel="prev" , </b>; rel="next"', `${API}/b`],
    ['</a>; rel="next-archive"', undefined],
  ])('%s leads to %s', async (header, url) => {
    expect((await second(header))?.url).toBe(url);
  });

  test("takes no credential to another origin, and keeps the server's copy of the key out of tasks", async () => {
    expect((await second('<http://127.0.0.1:2/rows>; rel=next'))?.headers).toEqual({ accept: 'a/b' });
    const auth = { type: 'apiKey', param: 'key', value: 'hush' };
    expect((await second('<?p=2&key=hush&q=a,b>; rel=next', { auth }))?.url).toBe(`${API}/rows?p=2&q=a,b&state=all`);
  });

  test('must be an HTTP URL', async () => {
    await expect(second('<ftp://127.0.0.1/rows>; rel=next')).rejects.toThrow('not an HTTP URL');
  });
});
