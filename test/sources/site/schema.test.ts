import { expect, test } from 'vitest';
import { pathMatcher } from '../../../shared/sources/site/globs.js';
import { siteConfig } from './read.js';

const field = (price: unknown) => ({ extract: [{ fields: { price } }] });

test.each([
  [field('h1['), /extract\[0\]\.fields\.price: expected a CSS selector/],
  [field('ul >'), /fields\.price: expected a CSS selector/],
  [field('a::text'), /fields\.price: expected a CSS selector/],
  [field('li:not(:nth-child(x))'), /fields\.price: expected a CSS selector/],
  [field(''), /fields\.price: expected a CSS selector/],
  [field({ css: 'b', fields: { a: { css: ':nope' } } }), /price\.fields\.a\.css: expected a CSS selector/],
  [field({ css: 'b', locale: 'de_DE' }), /price\.locale: expected a known locale/],
  [field({ css: 'b', type: 'float' }), /price\.type: expected text, number/],
  [field({ css: 'b', mny: true }), /price\.mny.*many/],
  [field({ css: 'b@x', attr: 'y' }), /price\.attr/],
  [field({ css: 'b', type: 'number', fields: { a: 'i' } }), /price\.fields/],
  [{ extract: [{ fields: {} }] }, /fields: there must be/],
  [{ extract: [{ match: 'https://shop.example/p/*', fields: { a: 'b' } }] }, /match: expected a pattern over the path/],
  [{ follow: { include: ['/a', 'p/*'] } }, /follow\.include\[1\]: expected a pattern that starts/],
  [{ follow: { hosts: ['shop.example/path'] } }, /follow\.hosts\[0\]: expected a host/],
  [{ follow: { maxdepth: 2 } }, /follow\.maxdepth.*maxDepth/],
  [{ start: [], sitemaps: true }, /sitemaps: true needs a start URL/],
  [{ sitemaps: ['sitemap.xml'] }, /sitemaps\[0\]: expected a URL/],
  [{ start: ['https://me:hush@shop.example/'] }, /start\[0\]: a user name and password go in `auth`/],
])('%j is refused with its path', async (options, message) => {
  await expect(siteConfig(options)).rejects.toThrow(message);
});

test.each([
  ['/p/*', ['/p/1', '/p/1/', '/p/.hidden', '/p/a%2Fb'], ['/p', '/p/', '/p/1/2', '/P/1', '/x/p/1']],
  ['/list/**', ['/list', '/list/', '/list/a/b', '/list//a'], ['/listing']],
  ['/**', ['/', '/a', '/a/b/'], []],
  ['**', ['/', '/a/b'], []],
  ['/', ['/'], ['/a']],
  ['*.pdf', ['/a.pdf', '/a/b.pdf'], ['/a.pdf/b']],
  ['**/*.{jpg,png}', ['/a.png', '/a/b.jpg'], ['/a.gif']],
  ['/docs/**/*.html', ['/docs/a.html', '/docs/a/b.html'], ['/a.html']],
  ['/docs/**.html', ['/docs/a.html', '/docs/a/b.html'], ['/a.html']],
  ['/café/*', ['/caf%C3%A9/1'], ['/cafe/1', '/caf%E9/1']],
  ['/wiki/C++_(book)', ['/wiki/C++_(book)'], ['/wiki/CC_book']],
  ['/p/[0-9]*', ['/p/12'], ['/p/a']],
])('the pattern %s', (glob, matching, others) => {
  expect([...matching, ...others].filter(pathMatcher([glob]))).toEqual(matching);
});
