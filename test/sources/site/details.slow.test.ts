import { describe, expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { diffPages } from '../../../shared/app/preview/diff.js';
import { showNamedPage, showPage } from '../../../shared/app/preview/show-page.js';
import { type Visitor, visit } from '../../../shared/app/preview/visit.js';
import { openingTasks, withVisitor } from '../../../shared/app/preview/visitor.js';
import { loadSource } from '../../../shared/engine/context/source-runtime.js';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { visitTasks } from '../../../shared/engine/state/task-table.js';
import { listArchive, readObject } from '../../../shared/output/archive/objects.js';
import { responseIn } from '../../../shared/output/archive/responses.js';
import { resolve } from '../../support/config.js';
import { useEmulators } from '../../support/emulators.js';
import { testBench } from '../../support/engine.js';
import { type Handler, html, links, redirect, reply, routes, serve } from '../../support/origin.js';
import { awsStore, collect } from '../../support/stores.js';
import { tagged } from '../../support/tagged-page.js';
import { replay } from '../../support/upkeep.js';
import { SITE, site } from './read.js';

const card = (name: string, to: string | number) => `<li><b>${name}</b><i>${name}!</i><a href="/p/${to}">More</a></li>`;
const list = (room: string, ...cards: string[]) => tagged(`<h1>${room}</h1><ul>${cards.join('')}</ul>`);
const priced = (price: number, more = '') => tagged(`<p class="price">${price}</p>${more}`);
const RULE = {
  match: '/c/*',
  each: 'li',
  fields: { room: { css: 'h1', from: 'page' }, name: 'b' },
  detail: { link: 'a', fields: { price: { css: '.price', type: 'number' } } },
};
const NO_RETRIES = { network: [], server: [], empty: [], tiers: [] };

async function shop(options: object = {}, benchOptions = {}) {
  const table: Record<string, Handler | string> = {
    '/': links(['/c/1', '/c/2']),
    '/c/1': list('Study', card('Desk', 1), card('Lamp', 2)),
    '/c/2': list('Hall', card('Hook', 3)),
    '/p/1': priced(1),
    '/p/2': priced(2),
    '/p/3': priced(3),
  };
  const origin = await serve(routes(table), { robots: 'User-agent: *\nDisallow: /p/5' });
  const source = { type: 'site', start: origin.url, rate: 'unlimited', retry: NO_RETRIES, deletes: true };
  const bench = testBench({ ...source, extract: [RULE], ...options }, benchOptions);
  let seen = 0;
  /** The rows since the last call, each as `op key values`. */
  async function news() {
    const rows = (await bench.rows()).slice(seen);
    seen += rows.length;
    const text = ({ _weir, ...record }: (typeof rows)[0]) =>
      [_weir.op, _weir.key.replace(origin.url, ''), ...(_weir.op === 'delete' ? [] : Object.values(record))].join(' ');
    return rows.map(text).sort();
  }
  const run = async (request = {}) => ({ ...(await bench.run(request)), news: await news() });
  const hits = (path: string) => origin.hits.filter((hit) => hit.path === path).length;
  return { table, origin, bench, run, news, hits };
}

const ALL = ['insert /p/1 Study Desk 1', 'insert /p/2 Study Lamp 2', 'insert /p/3 Hall Hook 3'];

async function expectBothHalvesFollowed({ table, run }: Awaited<ReturnType<typeof shop>>) {
  expect((await run()).news).toEqual(ALL);
  table['/p/1'] = priced(9);
  table['/c/2'] = list('Hall', card('Peg', 3));
  expect(await run()).toMatchObject({
    status: 'complete',
    counts: { unchanged: 1 },
    news: ['update /p/1 Study Desk 9', 'update /p/3 Hall Peg 3'],
  });
}

test('a change in either half is one whole update, and a detail is fetched once in a walk', async () => {
  const made = await shop();
  await expectBothHalvesFollowed(made);
  expect(made.hits('/p/2')).toBe(2);
});

describe('on the AWS back end', () => {
  useEmulators();
  test(
    'the same holds',
    async () =>
      expectBothHalvesFollowed(
        await shop({}, { store: { ...(await awsStore()), worker: { id: 'one', isDead: () => false } } }),
      ),
    60_000,
  );
});

test("a detail page's own links are followed, and `follow` has no say in whether it is fetched", async () => {
  const { table, origin, run, bench, hits } = await shop();
  table['/p/3'] = priced(3, links(['/c/3']));
  table['/c/3'] = list('Attic', card('Box', 4));
  table['/p/4'] = priced(4);
  expect((await run()).news).toContain('insert /p/4 Attic Box 4');
  for (const follow of [false, { maxDepth: 0 }, { exclude: '/p/*' }]) {
    bench.source = { ...bench.source, start: `${origin.url}/c/2`, follow, deletes: false };
    const before = hits('/p/3');
    await run();
    expect([hits('/p/3') - before, hits('/c/3')]).toEqual([1, 1]);
  }
});

test.each([
  ['fails', html('oops', 500)],
  ['is a challenge', reply('wait', { 'cf-mitigated': 'challenge' }, 403)],
  ['lacks its fields', html('<h1>Please wait</h1>')],
  ['leads to a sign-in page', redirect('/login?next=/p/1')],
])('a detail that %s gives no row and no deletion, and holds up no other', async (_what, broken) => {
  const { table, run } = await shop();
  await run();
  Object.assign(table, {
    '/p/1': broken,
    '/login': priced(0),
    '/c/1': list('Study', card('Bureau', 1), card('Light', 2)),
  });
  expect(await run()).toMatchObject({ status: 'partial', failures: 1, news: ['update /p/2 Study Light 2'] });
  table['/p/1'] = priced(1);
  expect(await run()).toMatchObject({ status: 'complete', news: ['update /p/1 Study Bureau 1'] });
});

test('a detail that waits in a tier does not bring its old card into the next walk', async () => {
  const { table, run } = await shop({ retry: { ...NO_RETRIES, tiers: ['1h'] } });
  table['/p/1'] = table['/p/2'] = html('oops', 500);
  expect(await run()).toMatchObject({ waiting: 2, news: ['insert /p/3 Hall Hook 3'] });
  Object.assign(table, { '/p/1': priced(1), '/p/2': priced(2), '/c/1': list('Study', card('Bureau', 1)) });
  expect(await run()).toMatchObject({ status: 'complete', news: ['insert /p/1 Study Bureau 1'] });
});

test('a record is deleted with its card or its detail page, and none comes of a card alone', async () => {
  const { table, run } = await shop();
  await run();
  delete table['/p/2'];
  table['/c/2'] = list('Hall', card('Lamp', 2), '<li><b>Sold</b>', '<li><b>Soon</b><a href="#">More</a>');
  expect(await run()).toMatchObject({
    status: 'complete',
    counts: { notFound: 2, noDetailLink: 2 },
    news: ['delete /p/2', 'delete /p/3'],
  });
});

test('a detail that robots.txt bans is not taken for gone', async () => {
  const { table, run } = await shop({ key: 'name' });
  await run();
  table['/c/2'] = list('Hall', card('Hook', 5));
  expect(await run()).toMatchObject({ status: 'complete', counts: { robots: 1 }, news: [] });
});

test('cards that link to one page are one steady record, which follows a card that moves', async () => {
  const { table, run } = await shop();
  await run();
  table['/c/1'] = list('Study', card('Desk', 1), card('Desk again', 1), card('Lamp', 2), card('Hook', 3));
  for (let again = 0; again < 2; again++) expect(await run()).toMatchObject({ counts: { conflicts: 2 }, news: [] });
  table['/c/2'] = list('Hall', card('Lamp', 2));
  table['/c/1'] = list('Study', card('Desk', 1), card('Hook', 3));
  const { news, counts, status } = await run();
  expect(news).toEqual(['update /p/2 Hall Lamp 2', 'update /p/3 Study Hook 3']);
  expect([status, counts.conflicts]).toEqual(['complete', undefined]);
});

test('a card that moves is followed while another detail fails, but not away from a list whose own detail fails', async () => {
  const { table, run } = await shop({ key: 'name' });
  await run();
  Object.assign(table, {
    '/c/1': list('Study', card('Desk', 1)),
    '/c/2': list('Hall', card('Hook', 3), card('Lamp', 2)),
    '/p/3': html('oops', 500),
  });
  expect(await run()).toMatchObject({ status: 'partial', news: ['update Lamp Hall Lamp 2'] });
  table['/c/1'] = list('Study', card('Desk', 1), card('Hook', 1));
  expect(await run()).toMatchObject({ counts: { conflicts: 1 }, news: [] });
});

test('with a `key`, each of the cards that link to one page is a record', async () => {
  const { table, run, hits } = await shop({ key: 'name' });
  table['/c/1'] = list('Study', card('Oak', 1), card('Ash', 1));
  expect((await run()).news).toEqual(['insert Ash Study Ash 1', 'insert Hook Hall Hook 3', 'insert Oak Study Oak 1']);
  expect(hits('/p/1')).toBe(1);
});

test('a list that is longer than the budget goes on in the next run, and no page is asked for twice', async () => {
  const { table, run, bench, hits } = await shop({ budget: { requests: 20 } });
  const numbers = Array.from({ length: 30 }, (_, i) => i + 10);
  for (const number of numbers) table[`/p/${number}`] = priced(number);
  table['/c/1'] = list('Study', ...numbers.map((number) => card(`N${number}`, number)));
  expect([(await run()).status, (await run()).status]).toEqual(['partial', 'complete']);
  expect(await bench.rows()).toHaveLength(31);
  expect(new Set(['/c/1', ...numbers.map((number) => `/p/${number}`)].map(hits))).toEqual(new Set([1]));
});

test('a list that is added by hand gives its whole records', async () => {
  const { table, origin, bench, run } = await shop();
  await run();
  table['/c/2'] = list('Hall', card('Peg', 3));
  await addUrls(bench.store, 's', [`${origin.url}/c/2`], { named: true });
  expect((await run({ kind: 'add' })).news).toEqual(['update /p/3 Hall Peg 3']);
});

test('a replay applies new rules to both halves, with no request', async () => {
  const { table, origin, bench, run, news } = await shop({ archive: true });
  await run();
  table['/c/2'] = list('Hall', card('Peg', 3));
  await run();
  const asked = origin.hits.length;
  expect(await replay(bench)).toMatchObject({ rows: 0, failures: { count: 0 }, holes: { keys: { count: 0 } } });
  const extract = [{ ...RULE, fields: { cry: 'i' }, detail: { link: 'a', fields: { text: '.price' } } }];
  bench.source = { ...bench.source, extract };
  expect(await replay(bench)).toMatchObject({ failures: { count: 0 } });
  expect(await news()).toEqual(['update /p/1 Desk! 1', 'update /p/2 Lamp! 2', 'update /p/3 Peg! 3']);
  expect(origin.hits).toHaveLength(asked);
  expect((await run()).news).toEqual([]);
});

test("`erase` takes a record's card from the archive and the tasks, even behind a redirect", async () => {
  const { table, origin, bench, run } = await shop({ archive: true });
  Object.assign(table, { '/p/3': redirect('/hook'), '/hook': priced(3) });
  await run();
  await eraseKeys(bench.store, 's', [`${origin.url}/hook`]);
  const stored: unknown[] = [];
  await visitTasks(bench.store, 's', (rows) => void stored.push(rows));
  for (const { path } of await collect(listArchive(bench.store, 's'))) {
    for (const { facts, responses } of (await readObject(bench.store, path))?.captures ?? [])
      stored.push(
        facts,
        responses.map((record) => responseIn(record).body.toString()),
      );
  }
  expect(JSON.stringify(stored)).toContain('Lamp');
  expect(JSON.stringify(stored)).not.toContain('Hook');
});

describe("an erased record's card", () => {
  async function storedTasks(bench: ReturnType<typeof testBench>) {
    const stored: unknown[] = [];
    await visitTasks(bench.store, 's', (rows) => void stored.push(rows));
    return JSON.stringify(stored);
  }

  test.each([
    ['the default key', undefined, '/p/3'],
    ["a key of the card's", 'name', 'Hook'],
  ])('leaves a failed task and stays out of later ones, with %s', async (_what, key, erased) => {
    const { table, origin, bench, run } = await shop({ key });
    await run();
    table['/p/3'] = table['/p/2'] = html('oops', 500);
    await run();
    expect(await storedTasks(bench)).toContain('Hall');
    await eraseKeys(bench.store, 's', [key ? erased : origin.url + erased]);
    expect(await storedTasks(bench)).not.toContain('Hall');
    expect(await storedTasks(bench)).toContain('Lamp');
    expect(await run()).toMatchObject({ failures: 2, news: [] });
    expect(await storedTasks(bench)).not.toContain('Hall');
    Object.assign(table, { '/p/2': priced(2), '/p/3': priced(3) });
    expect(await run()).toMatchObject({ status: 'complete', news: [] });
  });

  test('does not come back if only the detail page has the key', async () => {
    const { bench, run } = await shop({ key: 'price' });
    await run();
    await eraseKeys(bench.store, 's', ['3']);
    for (let again = 0; again < 2; again++) {
      expect(await run()).toMatchObject({ status: 'complete', news: [] });
      expect(await storedTasks(bench)).not.toContain('Hall');
    }
  });
});

describe('a preview', () => {
  async function previewing<T>(bench: ReturnType<typeof testBench>, use: (visitor: Visitor) => Promise<T>) {
    const config = await resolve({ name: 'test', sources: { s: bench.source } });
    return withVisitor(
      { config, runtime: await loadSource(config.sources.s, config.redactor), stored: undefined },
      use,
    );
  }

  test("shows a list's first whole records, and why a detail gives none", async () => {
    const { table, origin, bench } = await shop();
    table['/c/1'] = list('Study', card('Desk', 1), card('Lamp', 2), card('Gone', 9), card('Hook', 3));
    table['/p/2'] = html('<p class="price">Ask us</p>');
    bench.source = { ...bench.source, start: `${origin.url}/c/1` };
    const shown = await previewing(bench, async (visitor) =>
      showPage(visitor, await visit(visitor, (await openingTasks(visitor, undefined, 1))[0])),
    );
    expect(shown).toMatchObject({
      records: [{ key: `${origin.url}/p/1`, record: { room: 'Study', name: 'Desk', price: 1 } }],
      empty: [
        { field: 'detail.fields.price', empty: 1, of: 3, why: '"Ask us" does not read as type number in locale en' },
      ],
      notes: [/p\/2: .*extraction is empty/, /p\/9: .*not there/, /first 3 of its 4/].map((note) =>
        expect.stringMatching(note),
      ),
    });
  });

  test("applies the detail's fields to a detail's own URL", async () => {
    const { origin, bench } = await shop({ key: 'name' });
    const shown = await previewing(bench, (visitor) =>
      showNamedPage(visitor, { identity: `${origin.url}/p/2`, url: `${origin.url}/p/2`, depth: 0 }),
    );
    expect([shown.records, shown.error]).toEqual([[{ record: { price: 2 } }], undefined]);
  });

  test('compares a stored record by way of its list, even behind a redirect', async () => {
    const { table, bench, run } = await shop();
    Object.assign(table, { '/p/3': redirect('/hook'), '/hook': priced(3) });
    await run();
    table['/c/2'] = list('Hall', card('Peg', 3));
    const pages = await previewing(bench, (visitor) => collect(diffPages(visitor, bench.store, 10)));
    expect(pages.filter(({ same }) => same === 1)).toHaveLength(2);
    expect(pages.flatMap(({ differences }) => differences)).toMatchObject([
      { change: 'changed', fields: [{ field: 'name', stored: 'Hook', now: 'Peg' }] },
    ]);
  });
});

test('a list in which no card has a link fails, so that its records are not taken for deleted', async () => {
  const { read } = await site({ extract: [RULE] });
  await expect(read('/c/1', '<li><b>Desk</b>')).rejects.toThrow('`detail.link` finds no link in any record');
});

test('a card from embedded JSON keeps every digit', async () => {
  const detail = { ...RULE.detail, link: { path: 'to' } };
  const { read } = await site({ extract: [{ each: { css: 'script' }, fields: { id: { path: 'id' } }, detail }] });
  const { tasks } = await read('/c/1', '<p>Our desks</p><script>[{"id":9007199254740993,"to":"/p/1"}]</script>');
  const [record] = (await read(tasks[0], '<p class="price">5</p>')).records;
  expect([record.key, String(record.value.id), record.value.price]).toEqual([`${SITE}/p/1`, '9007199254740993', 5]);
});
