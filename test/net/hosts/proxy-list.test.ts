import { expect, test } from 'vitest';
import { namedProxies, parseProxyList } from '../../../shared/net/hosts/proxy-list.js';

test.each([
  ['\uFEFF# ours\r\n10.0.0.1:8080\r\n\r\n https://b.test \r\n', ['http://10.0.0.1:8080/', 'https://b.test/']],
  ['a.test:81:me:p@ss:word\nme:pw@b.test:82', ['http://me:p%40ss%3Aword@a.test:81/', 'http://me:pw@b.test:82/']],
  ['["a.test:81", {"url": "http://b.test:82"}, null, 7]', ['http://a.test:81/', 'http://b.test:82/']],
  [
    '{"count": 1, "data": [{"ip": "10.0.0.1", "port": 81, "username": "me", "password": "a/b"}]}',
    ['http://me:a%2Fb@10.0.0.1:81/'],
  ],
  ['socks5://a.test:1080\nerror\nhttps://provider.test/pricing\n<h1>Log in</h1>', []],
  ['{"error": "no credit"}', []],
])('the list %j is read', (text, urls) => {
  expect(parseProxyList(text)).toEqual(urls);
});

test('an id tells proxies apart, and owes nothing to a password or to the order of the list', () => {
  const ids = (...urls: string[]) => namedProxies(urls).map(({ id }) => id);
  expect(new Set(ids('http://u:a@p.test', 'http://u:b@p.test', 'http://v:a@p.test', 'http://u:a@p.test/')).size).toBe(
    3,
  );
  expect(ids('http://u:one@p.test', 'http://q.test')).toEqual(ids('http://q.test', 'http://u:two@p.test'));
});
