import { expect, test } from 'vitest';
import { API, type Asked, walk } from '../../support/walk.js';

const fields = ({ body }: Asked) => new URLSearchParams(body);

test('a form is posted, with the paging and the cursor set in it', async () => {
  const config = {
    request: { url: `${API}/search`, form: { q: 'a&b=c + é', tag: ['x', 'y'], page: 'old', none: null } },
    paginate: { type: 'page', in: 'form', stable: true },
    incremental: { type: 'id', param: 'id[gt]', in: 'form', start: 7 },
  };
  const { asked, ids } = await walk(config, (request) => (fields(request).get('page') === '1' ? [{ id: 8 }] : []));
  expect(ids).toEqual([8]);
  expect(asked[0]).toMatchObject({
    url: `${API}/search`,
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: 'q=a%26b%3Dc+%2B+%C3%A9&tag=x&tag=y&page=1&id%5Bgt%5D=7',
  });
});

const withBody = async (body: string, type: string | undefined, name: string | number) => {
  const request = { url: `${API}/query`, body, headers: type ? { 'content-type': type } : {} };
  const parentRows = [{ seq: 1, key: '1', op: 'insert' as const, value: { name } }];
  return (await walk({ parent: 'issues', request }, () => [], { parentRows })).asked[0];
};

test.each([
  ['application/json', '{"a": "{parent.name}", "b": {parent.name}}', 'x"y', '{"a": "x\\"y", "b": "x\\"y"}'],
  ['application/soap+xml; charset=utf-8', '<a>{parent.name}</a>', '</a>&', '<a>&#60;/a&#62;&#38;</a>'],
  ['application/x-www-form-urlencoded', 'a={parent.name}', 'b&c=d', 'a=b%26c%3Dd'],
  ['text/plain', "where a = '{parent.name}'\n", 'é-1.5', "where a = 'é-1.5'\n"],
  ['text/plain', 'where {+parent.name}', "a = 'b'", "where a = 'b'"],
])('a raw body of %s is escaped for its type: %s', async (type, template, name, body) => {
  expect(await withBody(template, type, name)).toMatchObject({
    method: 'POST',
    headers: { 'content-type': type },
    body,
  });
});

test.each(["a' or 'b", '1 or 1=1', '1--'])('%s is refused in a body of an unknown language', async (name) => {
  await expect(withBody('where a = {parent.name}', undefined, name)).rejects.toThrow('write {+parent.name}');
});

test.each([
  [{ request: { url: API, form: {}, json: {} } }, 'a request has one body'],
  [{ request: { url: API, method: 'GET', body: 'a' } }, 'remove `body`'],
  [{ request: { url: API, body: { a: 1 } } }, 'use `json` or `form`'],
  [{ request: { url: API }, paginate: { type: 'page', in: 'form' } }, 'give `request.form`'],
  [{ request: { url: API, form: {} }, paginate: { type: 'page', in: 'json' } }, 'expected form or query'],
  [{ request: { url: API, body: 'a' }, paginate: { type: 'page', in: 'form' } }, 'takes no params'],
])('a body that cannot be sent is refused before any request: %j', async (config, message) => {
  await expect(walk(config, () => [])).rejects.toThrow(message);
});
