import fc from 'fast-check';
import { expect, test } from 'vitest';
import { urlResolver } from '../../../shared/formats/html/resolve-url.js';
import { linkTargets } from '../../../shared/sources/site/link-targets.js';
import { siteScope } from '../../../shared/sources/site/scope.js';
import { SITE, siteConfig } from './read.js';

const BASES = [
  `${SITE}/a/b?q=1`,
  `${SITE}/a/c`,
  `${SITE}/d/`,
  'http://shop.example/a/b',
  'https://u:p@else.example/a/b',
];
const PIECES = ['', '/', '//', '\\', '.', '..', 'x', '?', '#', ' ', '\t', 'https:', 'http:', 'shop.example', '?é'];

test('a remembered link leads where it would lead afresh, on any page', async () => {
  const scope = siteScope(await siteConfig({ follow: true }));
  const remembering = linkTargets(scope);
  const visit = fc.record({
    base: fc.constantFrom(...BASES, 'ftp://shop.example/a/', 'about:blank'),
    encoding: fc.constantFrom('utf-8', 'windows-1252'),
    origin: fc.constantFrom(undefined, 'https://else.example'),
    href: fc.array(fc.constantFrom(...PIECES), { maxLength: 3 }).map((pieces) => pieces.join('')),
  });
  fc.assert(
    fc.property(visit, ({ base, encoding, origin, href }) => {
      const resolve = urlResolver(base, encoding);
      expect(remembering(resolve, origin)(href)).toEqual(linkTargets(scope)(resolve, origin)(href));
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

test('a link that is on many pages is parsed once', async () => {
  const targets = linkTargets(siteScope(await siteConfig({ follow: true })));
  const first = targets(urlResolver(`${SITE}/a`, 'utf-8'), undefined)('/menu');
  expect(first).toEqual({ identity: `${SITE}/menu`, url: `${SITE}/menu`, isTrap: false });
  expect(targets(urlResolver(`${SITE}/b/c`, 'utf-8'), undefined)('/menu')).toBe(first);
});
