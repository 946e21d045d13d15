// Ways in which a legitimate page could be left out, or its key deleted.
import { expect, test } from 'vitest';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { pathMatcher } from '../../../shared/sources/site/globs.js';
import { isGrowing } from '../../../shared/sources/site/traps.js';
import { testBench } from '../../support/engine.js';
import { html, links, redirect, reply, routes, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { heldPage, SOON, titledSite, titlesOf } from '../../support/titled-site.js';

test.each([
  ['/**/*.html', '/a.html', true],
  ['/**/*.html', '/a/b/c.html', true],
  ['/**/*.html', '/a.htm', false],
  ['/**.html', '/a.html', true],
  ['/**/cart/**', '/cart/1', true],
  ['/**/cart/**', '/en/cart/1', true],
  ['/**/cart/**', '/gocart/1', false],
  ['/docs**', '/docs', true],
  ['/docs**', '/docs/', true],
  ['/docs**', '/docs-old/a/b', true],
  ['/docs**', '/a/docs', false],
  ['{/a/**,/b/**}', '/b/c/d', true],
])('the pattern %s on %s is %s', (glob, path, fits) => {
  expect(pathMatcher([glob])(path)).toBe(fits);
});

test.each([
  ['/2001/01/01/01/01', false],
  ['/shop/1/shelf/1/item/1/page/1', false],
  ['/1/1/1/1/1/1/1/1/1', true],
  ['/a/a/a/a', true],
])('%s is a trap: %s', (path, isTrap) => {
  expect(isGrowing(new URL(path, 'https://shop.example'))).toBe(isTrap);
});

test('an empty page fails, and leads to other pages but not to itself', async () => {
  const site = await titledSite({ empty: links(['/t/behind', '/t/empty?token=1']) });
  site.table['/t/behind'] = '<h1>behind</h1>';
  const bench = testBench(site.source);
  expect(await bench.run()).toMatchObject({ status: 'partial', failures: 1, requests: 3 });
  expect(titlesOf(await bench.rows())).toEqual(['behind']);
});

test('a redirect may pass through a path that is not included, but not end there or touch an excluded one', async () => {
  const site = await titledSite(
    { back: redirect('/consent'), away: redirect('/login'), shut: redirect('/cart') },
    { follow: { include: '/t/*', exclude: '/cart' }, extract: [{ fields: { title: 'h1' }, allowEmpty: true }] },
  );
  Object.assign(site.table, { '/consent': redirect('/t/page'), '/t/page': '<h1>page</h1>', '/login': '<h1>in</h1>' });
  const bench = testBench(site.source);
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { outOfScope: 2 } });
  expect([titlesOf(await bench.rows()), site.hitsOf('/cart')]).toEqual([['page'], []]);
});

test('a source of added URLs alone deletes none of them', async () => {
  const site = await titledSite(2, { start: [], deletes: true });
  const bench = testBench(site.source);
  for (const name of [0, 1]) {
    await addUrls(bench.store, 's', [`${site.url}/t/${name}`], { named: true });
    expect(await bench.run()).toMatchObject({ inserts: 1, deletes: 0 });
  }
});

test('a row is sealed after maxAge, though a slow batch would have held it', async () => {
  const last = heldPage('last');
  const site = await titledSite({ 0: '<h1>0</h1>', 1: last.page }, { rate: '5/s', shards: { maxAge: '200ms' } });
  const bench = testBench(site.source);
  await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(() => expect.poll(bench.rows, SOON).toHaveLength(1).finally(last.release));
});

test('a complete run says what a limit or robots.txt kept from it', async () => {
  const cut = (await titledSite(2, { follow: { maxDepth: 0 } })).source;
  const { url } = await serve(html(''), { robots: reply('User-agent: *\nDisallow: /') });
  const { stderr } = await createProject({ sources: { cut, banned: { type: 'site', start: url } } }).ok('run');
  expect(stderr).toContain('Left out 2 links beyond follow.maxDepth');
  expect(stderr).toContain('robots.txt bans every page');
});

test.each([
  ['/', 0],
  ['/t/1', 1],
])('a new robots.txt ban on %s deletes %i keys', async (banned, deletes) => {
  let rules = '';
  const pages = routes({ '/': links(['/t/0', '/t/1']), '/t/0': '<h1>0</h1>', '/t/1': '<h1>1</h1>' });
  const origin = await serve(pages, { robots: (...call) => reply(rules)(...call) });
  const extract = [{ match: '/t/*', fields: { title: 'h1' } }];
  const bench = testBench({ type: 'site', start: [origin.url], extract, rate: 'unlimited', deletes: true });
  await bench.run();
  rules = `User-agent: *\nDisallow: ${banned}\n`;
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { robots: 1 }, deletes });
});
