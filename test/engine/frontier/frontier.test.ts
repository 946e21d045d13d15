import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { type Handler, html, links } from '../../support/origin.js';
import { titledSite, titlesOf } from '../../support/titled-site.js';

const page = (title: string, ...to: string[]) => `<h1>${title}</h1>${links(to.map((name) => `/t/${name}`))}`;

async function tree(options: object) {
  const site = await titledSite({}, { concurrency: 1, ...options });
  site.table['/'] = page('', 'a', 'b');
  for (const name of ['a', 'b']) {
    site.table[`/t/${name}`] = page(name, `${name}1`, `${name}2`);
    for (const leaf of [`${name}1`, `${name}2`]) site.table[`/t/${leaf}`] = page(leaf, 'a');
  }
  return site;
}

test.each([
  ['breadth', 'a b a1 a2 b1 b2'],
  ['depth', 'a a1 a2 b b1 b2'],
])('%s order', async (order, expected) => {
  const site = await tree({ follow: { order } });
  await testBench(site.source).run();
  expect(
    site.hits
      .slice(1)
      .map(({ path }) => path.slice(3))
      .join(' '),
  ).toBe(expected);
});

test.each([false, true])(
  'a page first found by a long way round leads as far as maxDepth allows (deletes: %s)',
  async (deletes) => {
    const site = await titledSite({}, { deletes, concurrency: 1, follow: { order: 'depth', maxDepth: 3 } });
    Object.assign(site.table, {
      '/': page('', 'long', 'short'),
      '/t/long': page('long', 'longer'),
      '/t/longer': page('longer', 'hub'),
      '/t/short': page('short', 'hub'),
      '/t/hub': page('hub', 'end'),
      '/t/end': page('end', 'beyond'),
      '/t/beyond': page('beyond'),
    });
    const bench = testBench(site.source);
    expect(await bench.run()).toMatchObject({ status: 'complete', counts: { cutOff: 1 } });
    expect(titlesOf(await bench.rows())).toEqual(['end', 'hub', 'long', 'longer', 'short']);
  },
);

test('a page that was cut off by nothing is not fetched again when it is found nearer', async () => {
  const site = await titledSite({}, { concurrency: 1, follow: { order: 'depth', maxDepth: 9 } });
  Object.assign(site.table, {
    '/': page('', 'long', 'short'),
    '/t/long': page('long', 'longer'),
    '/t/longer': page('longer', 'hub'),
    '/t/short': page('short', 'hub'),
    '/t/hub': page('hub', 'end'),
    '/t/end': page('end'),
  });
  await testBench(site.source).run();
  expect(site.hits).toHaveLength(6);
});

test('maxPages bounds a walk that would never end', async () => {
  const site = await titledSite({}, { follow: { maxPages: 12 } });
  const endless: Handler = (request, response, url) => {
    const n = Number(url.searchParams.get('n'));
    html(page(String(n), `x?n=${2 * n}`, `x?n=${2 * n + 1}`))(request, response, url);
  };
  Object.assign(site.table, { '/': page('', 'x?n=1'), '/t/x': endless });
  const { counts } = await testBench(site.source).run();
  expect([site.hits.length, counts.cutOff > 0]).toEqual([12, true]);
});

test('a summary counts what the run did, and is stored', async () => {
  const site = await titledSite(230, { shards: { rows: 100 } });
  site.table['/'] += links(['/t/gone']);
  const summary = await testBench(site.source).run();
  expect(summary).toMatchObject({
    requests: 232,
    successes: 232,
    failures: 0,
    rows: 230,
    inserts: 230,
    shards: 3,
    counts: { notFound: 1 },
  });
  expect(Date.parse(summary.end)).toBeGreaterThanOrEqual(Date.parse(summary.start));
});
