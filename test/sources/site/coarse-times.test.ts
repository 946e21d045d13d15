import { expect, test } from 'vitest';
import { lastModifiedOf, trustedModified } from '../../../shared/engine/fetch/page-cache.js';

test.for([
  ['2024-03-05', '2024-03-06T12:00:00Z'],
  ['2024-03-05+02:00', '2024-03-06T12:00:00Z'],
  ['2024-03-05T00:00:00+00:00', '2024-03-06T12:00:00Z'],
  ['2024-12', '2025-01-01T12:00:00Z'],
  ['2024', '2025-01-01T12:00:00Z'],
])('the lastmod %s is trusted from %s, when it has ended everywhere', ([lastmod, end]) => {
  expect(trustedModified(lastmod, Date.parse(end) - 1)).toBeUndefined();
  expect(trustedModified(lastmod, Date.parse(end))).toBe(lastmod);
});

test('a lastmod with a time of day is trusted at once', () => {
  const lastmod = '2024-03-05T09:30:00Z';
  expect(trustedModified(lastmod, Date.parse(lastmod) + 5_000)).toBe(lastmod);
});

test("a Last-Modified is trusted once its second is over, by the server's clock if it gives one", () => {
  const [modified, later] = ['Tue, 05 Mar 2024 09:30:00 GMT', 'Tue, 05 Mar 2024 09:30:01 GMT'];
  const trusted = (date: string | undefined, askedAt: string) =>
    lastModifiedOf({ url: '', status: 200, headers: { 'last-modified': modified, date } }, Date.parse(askedAt));
  expect([trusted(modified, later), trusted(undefined, modified)]).toEqual([undefined, undefined]);
  expect([trusted(later, modified), trusted(undefined, later)]).toEqual([modified, modified]);
});
