import { describe, expect, test } from 'vitest';
import { resetSource } from '../../../shared/app/control/reset.js';
import { testBench } from '../../support/engine.js';
import { type Handler, HTML, html, links, reply } from '../../support/origin.js';
import { titledSite } from '../../support/titled-site.js';

const FIELDS = { extract: [{ match: '/t/*', fields: { title: 'h1', note: 'p' } }], key: 'title' };

/** Answers 304 for as long as its body is the same. */
const tagged =
  (body: string): Handler =>
  (request, response, url) => {
    const etag = `"${Buffer.from(body).toString('base64url').slice(-120)}"`;
    const isSame = request.headers['if-none-match'] === etag;
    reply(isSame ? '' : body, { ...HTML, etag }, isSame ? 304 : 200)(request, response, url);
  };

describe('conditional requests', () => {
  async function taggedSite(pages: number) {
    const site = await titledSite(
      Object.fromEntries(Array.from({ length: pages }, (_, n) => [n, tagged(`<h1>${n}</h1>`)])),
      { ...FIELDS, deletes: true },
    );
    site.table['/'] = tagged(site.table['/'] as string);
    return { site, bench: testBench(site.source) };
  }

  test('a 304 leads to its links and keeps its keys, run after run', async () => {
    const { site, bench } = await taggedSite(40);
    await bench.run();
    site.table['/t/7'] = tagged('<h1>7</h1><p>new</p>');
    // The page whose text was replaced is held back, and read again at the end of the walk.
    expect(await bench.run()).toMatchObject({ requests: 42, rows: 1, updates: 1, counts: { unchanged: 40 } });
    expect(await bench.run()).toMatchObject({ rows: 0, counts: { unchanged: 41 } });
    expect(await bench.paths('links/s/')).toHaveLength(1);
  });

  test('changed rules, or lost links, mean a plain request', async () => {
    const { site, bench } = await taggedSite(40);
    await bench.run();
    await bench.store.blobs.remove(await bench.paths('links/s/'));
    expect(await bench.run()).toMatchObject({ rows: 0, successes: 41, counts: { unchanged: 40 } });
    bench.source = { ...site.source, extract: [{ match: '/t/*', fields: { title: 'h1' } }] };
    expect(await bench.run()).toMatchObject({ updates: 40, counts: {} });
  });

  test('a page that was unlinked and deleted comes back, though it never changed', async () => {
    const { site, bench } = await taggedSite(2);
    const home = site.table['/'] as Handler;
    await bench.run();
    site.table['/'] = links(['/t/0']);
    await bench.run();
    site.table['/'] = home;
    await bench.run();
    expect((await bench.changes()).slice(2)).toEqual(['delete 1', 'insert 1']);
  });
});

describe('two pages with one key', () => {
  async function rivalSite() {
    const site = await titledSite(
      { first: tagged('<h1>k</h1><p>first</p>'), second: tagged('<h1>k</h1><p>second</p>') },
      { ...FIELDS, deletes: true },
    );
    site.table['/'] = links(['/t/first']);
    const bench = testBench(site.source);
    await bench.run();
    site.table['/'] = links(['/t/second', '/t/first']);
    return { site, bench };
  }

  test('it stays with the first, and does not flap', async () => {
    const { bench } = await rivalSite();
    for (let run = 0; run < 3; run++)
      expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0, counts: { conflicts: 1 } });
  });

  test('it passes to the other in the complete run that finds the owner gone, and in no partial one', async () => {
    const { site, bench } = await rivalSite();
    await bench.run();
    site.table['/t/first'] = html('oops', 500);
    expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
    delete site.table['/t/first'];
    expect(await bench.run()).toMatchObject({ status: 'complete', updates: 1, deletes: 0 });
    expect((await bench.rows()).map(({ note }) => note)).toEqual(['first', 'second']);
    expect(await bench.run()).toMatchObject({ rows: 0 });
    expect(await bench.paths('rivals/s/')).toEqual([]);
  });
});

describe('deletions', () => {
  test('a delete row holds only _weir, and is written once', async () => {
    const site = await titledSite(3, { ...FIELDS, deletes: true });
    const bench = testBench(site.source);
    await bench.run();
    delete site.table['/t/1'];
    await bench.run();
    await bench.run();
    expect((await bench.rows()).slice(3)).toEqual([
      { _weir: expect.objectContaining({ key: '1', op: 'delete', seq: 4 }) },
    ]);
  });

  test('none is inferred from a walk that maxDepth cut off', async () => {
    const site = await titledSite(2, { ...FIELDS, deletes: true, follow: { maxDepth: 1 } });
    const bench = testBench(site.source);
    await bench.run();
    Object.assign(site.table, { '/': links(['/t/0']), '/t/0': `<h1>0</h1>${links(['/t/1'])}` });
    expect(await bench.run()).toMatchObject({ status: 'complete', successes: 2, deletes: 0, counts: { cutOff: 1 } });
    expect(site.hitsOf('/t/1')).toHaveLength(1);
  });

  test('a link at maxDepth to a page that the walk has is no cut', async () => {
    const pages = { 0: `<h1>0</h1>${links(['/t/1'])}`, 1: '<h1>1</h1>', 2: '<h1>2</h1>' };
    const site = await titledSite(pages, { ...FIELDS, deletes: true, follow: { maxDepth: 1 } });
    const bench = testBench(site.source);
    await bench.run();
    site.table['/'] = links(['/t/0', '/t/1']);
    expect(await bench.run()).toMatchObject({ status: 'complete', successes: 3, deletes: 1 });
  });

  test('the guard holds back more than 100 keys and a fifth, until they are allowed', async () => {
    const site = await titledSite(150, { ...FIELDS, deletes: true });
    const bench = testBench(site.source);
    await bench.run();
    site.table['/'] = links(['/t/0']);
    for (let run = 0; run < 2; run++) {
      expect(await bench.run()).toMatchObject({
        status: 'partial',
        deletes: 0,
        reasons: [expect.stringContaining('149 of 150')],
      });
    }
    expect(await bench.run({ allowDeletes: true })).toMatchObject({ status: 'complete', deletes: 149 });
  });
});

describe('a changed key or ignore', () => {
  const pages = { a: '<h1>1</h1><p>2</p>', b: '<h1>2</h1><p>3</p>' };

  test('a new ignore writes no row for a record that is otherwise the same', async () => {
    const site = await titledSite(pages, FIELDS);
    const bench = testBench(site.source);
    await bench.run();
    bench.source = { ...site.source, ignore: ['note'] };
    expect(await bench.run()).toMatchObject({
      status: 'refused',
      requests: 0,
      reasons: [expect.stringContaining('--rekey')],
    });
    site.table['/t/a'] = '<h1>1</h1><p>views</p>';
    expect(await bench.run({ rekey: true })).toMatchObject({ status: 'complete', rows: 0 });
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });

  test("a new key leaves each record live under it, even where it is another's old key", async () => {
    const site = await titledSite(pages, FIELDS);
    const bench = testBench(site.source);
    await bench.run();
    bench.source = { ...site.source, key: 'note' };
    await bench.run({ rekey: true });
    const latest = new Map((await bench.rows()).map((row) => [row._weir.key, row.title]));
    expect(Object.fromEntries(latest)).toEqual({ 1: undefined, 2: '1', 3: '2' });
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });
});

test('after a reset a source starts over, with nothing left of it', async () => {
  const bench = testBench((await titledSite(3)).source);
  await bench.run();
  await resetSource(bench.store, 's');
  expect([await bench.paths('data/'), await bench.paths('commits/'), await bench.rows()]).toEqual([[], [], []]);
  await bench.run();
  expect((await bench.rows()).map(({ _weir }) => [_weir.op, _weir.seq])).toEqual(
    [1, 2, 3].map((seq) => ['insert', seq]),
  );
});
