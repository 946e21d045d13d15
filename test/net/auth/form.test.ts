import { expect, test } from 'vitest';
import { formReader } from '../../../shared/formats/html/forms.js';
import { isSignOut } from '../../../shared/net/auth/sign-out.js';
import { example } from '../../examples/example.js';
import { testBench } from '../../support/engine.js';
import { membersSite } from '../../support/members-site.js';
import { html, redirect, reply, routes, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';
import { workerFor } from './worker.js';

const PAGES = 12;
const TITLES = Array.from({ length: PAGES }, (_, at) => `Report ${at}`).sort();

async function members(
  settings: Partial<ReturnType<typeof membersSite>['state']> = {},
  robots = 'User-agent: *\nDisallow: /login',
) {
  const { state, handle } = membersSite(PAGES);
  Object.assign(state, settings);
  const origin = await serve(handle, { robots });
  const auth = { type: 'form', url: `${origin.url}/login`, fields: { user: 'ada', password: state.password } };
  const extract = [{ match: '/reports/*', fields: { title: 'h1', session: '.session' } }];
  const retry = { empty: [], tiers: [] };
  const bench = testBench({ type: 'site', start: origin.url, rate: 'unlimited', auth, extract, deletes: true, retry });
  return { state, origin, auth, bench, titles: async () => (await bench.rows()).map(({ title }) => title).sort() };
}

test('the example logs in once, and follows no link out of the session', async () => {
  const { state, handle } = membersSite(PAGES);
  const bench = await example('members-site', handle, { '${env:CLUB_PASSWORD}': state.password });
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: PAGES });
  expect(state.posts).toBe(1);
  expect(bench.origin.hits.filter(({ target }) => /logout/i.test(target))).toEqual([]);
});

test.each(['redirect', 'via', 'form', '403', 'box'] as const)(
  'a session that ends half-way (%s) is renewed once',
  async (turnAway) => {
    const { state, bench, titles } = await members({ turnAway, expireAt: 3 });
    expect(await bench.run()).toMatchObject({ status: 'complete' });
    expect(await titles()).toEqual(TITLES);
    expect(state.posts).toBe(2);
    expect(JSON.stringify([await bench.rows(), bench.logs])).not.toContain('made-up');
  },
);

test.each([
  ['sid', 'anonymous', false],
  ['auth_provider', 'facebook', false],
  ['session_start', '1767225600', false],
  ['last_visit', '2026-12-31T10:00:00Z', false],
  ['auth_user', 'ada1815@club.example', false],
  ['return_to', 'https://club.example/reports/1', false],
  ['theme', 'contrast2', false],
  ['sid', 'k3j9x0q2', true],
  ['ASPSESSIONID', 'KHGBNLOCPDJMAEIFBKLNMGHA', true],
  ['_club', '9f86d081884c7d659a2f', true],
])('a record holds the value of the cookie %s=%s, which is masked: %s', async (name, value, isMasked) => {
  const origin = await serve(
    routes({
      '/login': html('<form method="post" action="/session"><input type="password" name="password"></form>'),
      '/session': reply('', { 'set-cookie': `${name}=${value}; Path=/` }),
      '/': html(`<p>Seen: ${value}</p>`),
    }),
  );
  const auth = { type: 'form', url: `${origin.url}/login`, fields: { password: 'made-up-password' } };
  const bench = testBench({
    type: 'site',
    start: origin.url,
    auth,
    rate: 'unlimited',
    extract: [{ fields: { text: 'p' } }],
  });
  await bench.run();
  expect(await bench.rows()).toMatchObject([{ text: `Seen: ${isMasked ? '[redacted]' : value}` }]);
});

test.each(['form', 'notice'] as const)(
  'a wrong password that gets a %s is tried twice in a run, and deletes nothing',
  async (refuse) => {
    const { state, bench, titles } = await members({ refuse });
    const { password } = state;
    await bench.run();
    Object.assign(state, { password: 'changed', posts: 0 }).sessions.clear();
    expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
    expect(state.posts).toBe(2);
    expect(JSON.stringify(await bench.failed())).toContain('Check `auth.fields`.');
    state.password = password;
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
    expect(await titles()).toEqual(TITLES);
  },
);

test('pages that are closed to this account fail alone, and do not each cause a login', async () => {
  const { state, bench, titles } = await members({ closed: [1, 3, 5, 7].map((at) => `/reports/${at}`) });
  expect(await bench.run()).toMatchObject({ status: 'partial' });
  expect(await titles()).toHaveLength(PAGES - 4);
  expect(JSON.stringify(await bench.failed())).toContain('even after a new login');
  expect(state.posts).toBeLessThanOrEqual(3);
});

test('workers share each session, however often it ends on a site with no sign-out link', async () => {
  const { state, origin, auth } = await members({ signOutLinks: '' });
  const store = embeddedStore();
  const fleet = [await workerFor(origin.url, { auth }, store), await workerFor(origin.url, { auth }, store)];
  for (const round of [1, 2, 3, 4]) {
    const answers = await Promise.all([...fleet, ...fleet].map(({ send }) => send(`/reports/${round}`)));
    for (const { body } of answers) expect(`${body}`).toContain(`Report ${round}`);
    expect(state.posts).toBe(round);
    state.sessions.clear();
  }
});

test('a run takes no session that is over ten minutes older than it', async () => {
  const { state, origin, auth } = await members();
  const worker = await workerFor(origin.url, { auth });
  const posts = [];
  for (const minutes of [0, 9, 11]) {
    worker.runStartedAt = Date.now() + minutes * 60_000;
    await worker.send();
    posts.push(state.posts);
  }
  expect(posts).toEqual([1, 1, 2]);
});

const formTo = (action: string) =>
  `<form action="${action}"><input name="user"><input name="pw" type="password"></form>`;

test('a redirect to a home page that has the form only for strangers is no reason to log in', async () => {
  const origin = await serve(
    routes({
      '/': (request, ...rest) => html(request.headers.cookie ? 'Home' : formTo('/in'))(request, ...rest),
      '/in': reply('', { 'set-cookie': 'session=1', location: '/' }, 302),
      '/removed': redirect('/'),
    }),
  );
  const { send } = await workerFor(origin.url, {
    auth: { type: 'form', url: origin.url, fields: { user: 'a', pw: 'b' } },
  });
  expect(`${(await send('/removed')).body}`).toBe('Home');
  expect(origin.hitsOf('/in')).toHaveLength(1);
});

test('nothing is posted to another origin, or to a form that the fields do not fit', async () => {
  const other = await serve(html(formTo('/in')));
  const origin = await serve(
    routes({ '/away': formTo(other.url), '/moved': redirect(other.url), '/login': formTo('/in') }),
  );
  for (const [path, settings, said] of [
    ['/away', {}, `posts to ${other.url}, which the config does not name`],
    ['/moved', {}, `redirects to ${other.url}/`],
    ['/login', { fields: { user: 'a', password: 'b' } }, 'whose inputs are: pw, user.'],
    ['/login', { form: '#none' }, 'has no form that fits "#none"'],
  ] as const) {
    const auth = { type: 'form', url: origin.url + path, fields: { user: 'a', pw: 'b' }, ...settings };
    await expect((await workerFor(origin.url, { auth })).send()).rejects.toThrow(said);
  }
  expect([...other.hits, ...origin.hitsOf('/in')]).toEqual([]);
});

test("a form is sent as a browser would send it, in the page's encoding", () => {
  const page = `<base href="/app/"><form id="other"><input name="q"></form><table><form id="f" action="in?a=1"><tr><td>
    <input type="hidden" name="t" value="a+b/="><input name="user" value="old"><input name="off" disabled>
    <input type="checkbox" name="keep" checked><input type="checkbox" name="no"><input type="radio" name="r" value="1">
    <select name="lang"><option>de<option value="en" selected>English</select><textarea name="note">x y</textarea>
    <button name="go" value="1">Go</button><button name="cancel">No</button></td></tr></form></table>
    <input form="f" type="password" name="pw">`;
  const headers = { 'content-type': 'text/html; charset=windows-1252' };
  const { forms } = formReader(undefined)(
    { url: 'http://a.example/login', status: 200, headers, body: Buffer.from(page) },
    '#f',
  );
  expect(forms).toMatchObject([{ action: 'http://a.example/app/in?a=1', passwords: ['pw'] }]);
  expect(forms[0]?.encode({ user: 'é', pw: '100% &' })).toBe(
    't=a%2Bb%2F%3D&keep=on&lang=en&note=x+y&go=1&user=%E9&pw=100%25+%26',
  );
});

test('a way out of the session is told from a page that only sounds like one', () => {
  const out = [
    '/logout',
    '/a/sign-out/',
    '/users/sign_out',
    '/?action=LOGOUT',
    '/Account/LogOff',
    '/doLogout.do',
    '/?t=Special%3AUserLogout',
    '/SignOut.aspx',
  ];
  expect(out.filter((path) => !isSignOut(path))).toEqual([]);
  expect(['/catalog-outlet', '/design-outdoors', '/blog/outing', '/CatalogOut', '/sign-off'].filter(isSignOut)).toEqual(
    [],
  );
});
