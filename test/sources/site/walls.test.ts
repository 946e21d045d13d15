import { describe, expect, test, vi } from 'vitest';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { editsAmong } from '../../../shared/sources/repeated-text.js';
import { testBench } from '../../support/engine.js';
import { type Handler, html, links, redirect, reply, serve } from '../../support/origin.js';
import { titledSite } from '../../support/titled-site.js';

const NAMES = ['oak', 'ash', 'elm', 'fir', 'yew', 'teak'];
const page = (name: string) => `<h1>${name}</h1><p>A desk of solid ${name}, made by hand and sent within a week.</p>`;
const FORM = '<form><input name="u"><input type="password"><button>Anmelden</button></form>';
const DENIED = reply('{"error":"denied"}', { 'content-type': 'application/json' });
const away: Handler = (request, response, url) =>
  html(`<h1>Gleich zurück</h1><p>${url.pathname} fehlt. Nr. ${Math.random()}</p><a href="/t/help">Hilfe</a>`)(
    request,
    response,
    url,
  );

const MAY_BE_EMPTY = { extract: [{ match: '/t/*', allowEmpty: true, fields: { title: 'h1', text: 'p' } }] };

async function secondRun(changes: Record<string, Handler | string>, options = {}) {
  const site = await titledSite(Object.fromEntries(NAMES.map((name) => [name, page(name)])), {
    deletes: true,
    ...options,
  });
  const bench = testBench(site.source);
  await bench.run();
  Object.assign(site.table, changes);
  return { bench, summary: await bench.run() };
}

const everywhere = (answer: (name: string) => Handler | string) =>
  Object.fromEntries(NAMES.map((name) => [`/t/${name}`, answer(name)]));

describe('a wall changes no row', () => {
  test.for<[string, string, Record<string, Handler | string>, object?]>([
    ['a challenge', 'challenge', { '/t/oak': html('<h1>Moment</h1>', 202) }],
    ['a sign-in form', 'sign-in', { '/t/oak': `<h1>Anmelden</h1>${FORM}` }],
    ['a redirect to single sign-on', 'sign-in', { '/t/oak': redirect('http://127.0.0.1:1/a?redirect_uri=x') }],
    ['a private wiki', 'sign-in', { '/t/oak': '<h1>Privat</h1><a href="/w?returnto=Oak">Anmelden</a>' }],
    ['a shell', 'shell', { '/t/oak': '<div id="app"></div><script src="/a.js"></script>' }],
    [
      'one text that quotes its URL',
      'repeated-text',
      everywhere(() => away),
      { follow: { order: 'depth' }, concurrency: 1 },
    ],
    ['one text that hides the other pages', 'repeated-text', { ...everywhere(() => away), '/': away }],
    [
      'one picture everywhere',
      'repeated-text',
      everywhere((name) => `<a href="/?from=${name}"><img src="/x.png"></a>`),
      MAY_BE_EMPTY,
    ],
    ["the user's own", 'blocked', { '/t/oak': '<h1 id="gate">Age</h1>' }, { blocked: [{ css: '#gate' }] }],
    ['JSON', 'not-a-page', { '/t/oak': DENIED }],
    ['plain text', 'not-a-page', { '/t/oak': reply('Zu viele Anfragen', { 'content-type': 'text/plain' }) }],
    ['no content', 'not-a-page', { '/t/oak': html('', 204) }],
    ['an empty body', 'not-a-page', { '/t/oak': '\n' }],
    ['a start page with no links', 'start-leads-nowhere', { '/': '<h1>Home</h1>' }],
  ])('%s', async ([, kind, changes, options]) => {
    const { bench, summary } = await secondRun(changes, options);
    expect(summary).toMatchObject({ status: 'partial', rows: 0, doubts: [{ kind }] });
    expect(await bench.rows()).toHaveLength(NAMES.length);
  });
});

describe('the remedy that a doubt names ends it for good', () => {
  test.for<[string, number, Record<string, Handler | string>]>([
    ['a page that is private', 1, { '/t/oak': `<h1>Anmelden</h1>${FORM}` }],
    ['a page that is empty', 1, { '/t/oak': '' }],
    ['a page that is JSON', 1, { '/t/oak': DENIED }],
    ['one text everywhere', 0, everywhere(() => away)],
  ])('%s', async ([, deletes, changes]) => {
    const { bench, summary } = await secondRun(changes);
    const remedy = summary.doubts?.[0]?.remedy ?? '';
    const [, exclude] = /add "(.*)" to `follow.exclude`/.exec(remedy) ?? [];
    if (exclude) bench.source = { ...bench.source, follow: { exclude } };
    expect(await bench.run({ accept: remedy.includes('--accept') })).toMatchObject({ status: 'complete', deletes });
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });
});

describe('when every page has changed', () => {
  const MANY = [...NAMES, 'beech', 'birch', 'cedar', 'larch', 'maple', 'pine'];
  const story = (name: string) =>
    `<p>${name} is a fine wood.</p>${'<p>It is sawn, dried and planed in our yard.</p>'.repeat(20)}`;
  const product = (name: string, title = 'Desks', more = '') => `<title>${title}</title>${page(name)}${more}`;

  async function changed(before: (name: string) => string, after: (name: string) => Handler | string) {
    const site = await titledSite(Object.fromEntries(MANY.map((name) => [name, before(name)])), { extract: undefined });
    const bench = testBench(site.source);
    await bench.run();
    for (const name of MANY) site.table[`/t/${name}`] = after(name);
    const write = vi.spyOn(bench.store.table, 'write');
    const summary = await bench.run();
    const taskWrites = write.mock.calls
      .flatMap(([writes]) => writes)
      .filter((one) => 'put' in one && /\/t\//.test(`${(one.put.value as { url?: string }).url}`));
    return { summary, taskWrites: taskWrites.length };
  }

  test.for<[string, (name: string) => string, (name: string) => string]>([
    ['a price', (name) => product(name, 'Desks', '<b>12 €</b>'), (name) => product(name, 'Desks', '<b>15 €</b>')],
    ['the brand in the title', (name) => product(name), (name) => product(name, 'Tables')],
    ['the brand in the title and the text', (name) => product(name), (name) => product(name, 'Tables', 'By Tables.')],
    ['other words', (name) => product(name), (name) => `<h1>Neu: ${name}</h1><p>Ein Tisch aus gutem Holz.</p>`],
    ['much less text', (name) => product(name, 'Desks', story(name)), (name) => product(name)],
  ])('%s costs one request and two writes of its task', async ([, before, after]) => {
    const { summary, taskWrites } = await changed(before, after);
    expect(summary).toMatchObject({ status: 'complete', updates: MANY.length, requests: MANY.length + 1 });
    expect(taskWrites).toBe(2 * MANY.length);
  });

  test('one text at five of them still overwrites none', async () => {
    const after = (name: string) => (MANY.indexOf(name) < 5 ? away : `<h1>Neu: ${name}</h1><p>Ein guter Tisch.</p>`);
    const { summary } = await changed(product, after);
    expect(summary).toMatchObject({ status: 'partial', updates: 7, failures: 5, doubts: [{ kind: 'repeated-text' }] });
  });

  test('a wall that is alone in its batch is not taken for one of the edits', () => {
    const one = (template: string, change: string) => ({ digest: template, template, change, excerpt: '' });
    const edits = NAMES.map((name) => one(name, 'retitled, long'));
    expect([...editsAmong([...edits, one('wall', 'cut, short')])]).toEqual(edits);
  });
});

describe('an honest change is complete', () => {
  test.for<[string, number, Record<string, Handler | string>, object?]>([
    ['every page rewritten', 6, everywhere((name) => `<h1>New ${name}</h1><p>Quite other words.</p>`)],
    ['pages merged into one', 5, everywhere(() => page('oak'))],
    ['a sign-in box beside the text', 0, { '/t/oak': page('oak') + FORM }],
    ['a short page with scripts', 0, { '/t/oak': '<h1>oak</h1><script>count()</script>' }],
    ['a page that became a PDF', 1, { '/t/oak': reply('%PDF-1.7', { 'content-type': 'application/pdf' }) }],
    [
      'pages that keep only links of their own',
      6,
      everywhere((name) => `<a href="/shop/${name}.png"><img></a>`),
      MAY_BE_EMPTY,
    ],
    [
      'pages that keep only figures',
      6,
      everywhere((name) => `<p>${NAMES.indexOf(name)}.50 12000${NAMES.indexOf(name)}</p>`),
      MAY_BE_EMPTY,
    ],
    ['fewer links on the start page', 4, { '/': links(['/t/oak', '/t/ash']) }],
  ])('%s', async ([, rows, changes, options]) => {
    expect((await secondRun(changes, options)).summary).toMatchObject({ status: 'complete', rows });
  });
});

test('a start page that is added by hand while it leads nowhere does not make that normal', async () => {
  const site = await titledSite(3, { deletes: true });
  const bench = testBench(site.source);
  await bench.run();
  site.table['/'] = '<h1>It works</h1>';
  await addUrls(bench.store, 's', site.source.start, { named: true });
  await bench.run({ kind: 'add' });
  expect(await bench.run()).toMatchObject({ status: 'partial', deletes: 0, doubts: [{ kind: 'start-leads-nowhere' }] });
});

test('a run of added URLs that ends an unfinished walk probes for the pages that a wall hides', async () => {
  const chain = NAMES.map((name, at) => [
    name,
    page(name) + links(NAMES.slice(at + 1, at + 2).map((next) => `/t/${next}`)),
  ]);
  const site = await titledSite(Object.fromEntries(chain));
  site.table['/'] = links(['/t/oak']);
  const bench = testBench(site.source);
  await bench.run();
  Object.assign(
    site.table,
    everywhere(() => away),
  );
  bench.source = { ...site.source, budget: { requests: 1 } };
  await bench.run();
  bench.source = site.source;
  await addUrls(bench.store, 's', site.source.start, { named: true });
  expect(await bench.run({ kind: 'add' })).toMatchObject({ rows: 0, doubts: [{ kind: 'repeated-text' }] });
});

describe('a page that is added after a walk', () => {
  async function walked(first = {}, changes: Record<string, Handler | string> = {}) {
    const site = await titledSite(Object.fromEntries(NAMES.map((name) => [name, page(name)])), { extract: undefined });
    const honest = { ...site.table };
    const bench = testBench({ ...site.source, deletes: true });
    Object.assign(site.table, changes);
    await bench.run(first);
    async function add(path: string, answers: Record<string, Handler | string>) {
      Object.assign(site.table, honest, answers);
      await addUrls(bench.store, 's', [site.url + path], { named: true });
      return bench.run({ kind: 'add' });
    }
    return { bench, add };
  }
  const WALL = { ...everywhere(() => away), '/': away };
  const REFUSED = { status: 'partial', rows: 0, doubts: [{ kind: 'repeated-text' }] };
  const EDIT = { '/t/oak': '<h1>Sold out</h1>' };

  test.for(['/', '/t/oak'])('is not overwritten by a text that stands everywhere: %s', async (path) => {
    const { add } = await walked();
    expect(await add(path, WALL)).toMatchObject(REFUSED);
  });

  test("is not deleted by the 404 of another origin's sign-in page", async () => {
    const { add } = await walked();
    const sso = await serve(html('', 404));
    const summary = await add('/t/oak', { '/t/oak': redirect(`${sso.url}/authorize?redirect_uri=x`) });
    expect(summary).toMatchObject({ status: 'partial', rows: 0, doubts: [{ kind: 'sign-in' }] });
  });

  test.for([
    ['/accounts/login/?next=/t/oak', { status: 'partial', deletes: 0, doubts: [{ kind: 'sign-in' }] }],
    ['/not-found?next=/t/oak', { status: 'complete', doubts: [] }],
    ['/guides/sso', { status: 'complete', doubts: [] }],
  ])('is gone after a redirect to a 404, unless that is the way to sign in: %s', async ([target, summary]) => {
    const { add } = await walked();
    expect(await add('/t/oak', { '/t/oak': redirect(target) })).toMatchObject(summary);
  });

  test('is not covered by the --accept of that walk', async () => {
    const { add } = await walked({ accept: true });
    expect(await add('/', WALL)).toMatchObject(REFUSED);
  });

  test('costs three probes if it was edited, which do not vouch for a later one', async () => {
    const { add } = await walked();
    expect(await add('/t/oak', EDIT)).toMatchObject({ status: 'complete', updates: 1, requests: 5 });
    expect(await add('/', WALL)).toMatchObject(REFUSED);
  });

  test('leaves the probed pages read, so that a retry can still make the walk whole', async () => {
    const { bench, add } = await walked({}, { '/t/teak': html('', 500) });
    await add('/t/oak', EDIT);
    expect(await bench.run({ kind: 'retry' })).toMatchObject({ status: 'complete', inserts: 1 });
    expect((await readHead(bench.store, 's')).lastFull).toMatchObject({ walk: 1 });
  });
});

test('a page that fails does not hide the copies behind it from a page with no links', async () => {
  const site = await titledSite(Object.fromEntries(NAMES.map((name) => [name, page(name)])));
  site.table['/'] = links(['/t/oak', '/t/ash']);
  site.table['/t/oak'] = page('oak') + links(NAMES.slice(2).map((name) => `/t/${name}`));
  const bench = testBench(site.source);
  await bench.run();
  Object.assign(site.table, { ...everywhere(() => away), '/t/oak': html('', 500) });
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0, doubts: [{ kind: 'repeated-text' }] });
});

test('probes that fail do not make a wall of two like pages, among as many that are as usual', async () => {
  const soldOut = `<h1>Sold out</h1>${links(['/t/oak'])}`;
  const down = { '/t/elm': html('', 500), '/t/fir': html('', 500), '/t/yew': html('', 500) };
  const { summary } = await secondRun({ ...down, '/': soldOut, '/t/oak': soldOut });
  expect(summary).toMatchObject({ status: 'complete', updates: 1, deletes: 5 });
});

test('pages that cannot be probed do not clear a text that repeats', async () => {
  const down = { '/t/oak': html('', 500), '/t/ash': html('', 500), '/t/elm': html('', 500) };
  const { summary } = await secondRun({ ...everywhere(() => away), ...down, '/': away }, { extract: undefined });
  expect(summary).toMatchObject({ rows: 0, doubts: [{ kind: 'repeated-text' }] });
});
