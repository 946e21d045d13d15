// `{+parent.…}`: fetched text is not escaped, and still cannot leave the configured path.
import { expect, test } from 'vitest';
import { resolve } from '../../support/config.js';
import { API, problemsOf, walk } from '../../support/walk.js';

async function urlFor(url: string, to: string) {
  const parentRows = [{ seq: 1, key: '1', op: 'insert' as const, value: { to } }];
  const { asked } = await walk({ parent: 'p', baseUrl: `${API}/v1`, request: { url } }, () => [], { parentRows });
  return asked[0]?.url;
}

test.each([
  [`${API}/{+parent.to}/x`, 'a/b c/é%20/100%', `${API}/a/b%20c/%C3%A9%20/100%25/x`],
  [`${API}/{+parent.to}/x`, 'a?b#c\\d', `${API}/a%3Fb%23c%5Cd/x`],
  [`${API}/{+parent.to}`, 'a?b=../c', `${API}/a?b=../c`],
  ['{+parent.to}', `${API}/a?sig=x%3D&b='#top`, `${API}/a?sig=x%3D&b='`],
  ['{+parent.to}', `${API}/comments{/number}`, `${API}/comments`],
  ['{+parent.to}/x', '/v2/a', `${API}/v2/a/x`],
  ['{+parent.to}', 'a/1', `${API}/v1/a/1`],
])('%s with %s asks %s', async (template, to, url) => {
  expect(await urlFor(template, to)).toBe(url);
});

test.each([
  [`${API}/a/{+parent.to}`, '../admin', 'cannot be part of a URL'],
  [`${API}/a/{+parent.to}/x`, 'b/%2E%2e', 'cannot be part of a URL'],
  ['{+parent.to}', 'ftp://127.0.0.1/a', 'cannot be requested'],
  ['{+parent.to}', 'http://user:word@127.0.0.1:1/a', 'cannot be requested'],
  ['{+parent.to}/x', `${API}/a?b=1`, 'has a query'],
])('%s with %s fails its task', async (template, to, message) => {
  await expect(urlFor(template, to)).rejects.toThrow(message);
});

test.each([
  ['{parent.url}', 'write a plus'],
  ['http://{+parent.host}/a', 'cannot choose the host'],
  ['http://api.example{+parent.path}', 'cannot choose the host'],
  ['{+parent.url}', 'baseUrl: a record gives the URL'],
])('%s is refused', (url, message) => {
  expect(problemsOf({ parent: 'p', request: { url } }).join('\n')).toContain(message);
});

test("without a baseUrl, a child takes its parent's origin", async () => {
  const child = (parent: string) => ({ type: 'api', parent, request: { url: '{+parent.url}' } });
  for (const url of [`${API}/v1/a?b=c`, '${env:ORIGIN}/v1/a']) {
    const sources = { top: { type: 'api', request: { url } }, middle: child('top'), bottom: child('middle') };
    expect((await resolve({ sources }, { '${env:ORIGIN}': API })).sources.bottom).toMatchObject({ baseUrl: API });
  }
});
