// A site whose pages stay in place, and which for a while answers with a wall, or with a start page that has no links.

import type { Answer } from './answer.js';
import { type Lie, SITE_LIES, WALL_KEY } from './lie.js';
import { JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';
import { HTML_HEADERS, itemHtml, siteOrigin } from './site.js';

const html = (body: string, status = 200, headers = {}): Answer => ({
  status,
  headers: { ...HTML_HEADERS, ...headers },
  body,
});

export function lyingSite(setting: OriginSetting): Origin {
  const { name, chance } = setting;
  const site = siteOrigin(setting, { isSteady: true });
  const [startPath, signInPath] = [`/${name}/p/0`, `/${name}/login`];
  /** What the rules would take for a record, and a link by which a wall passes for a start page. */
  const bait = `${itemHtml(WALL_KEY, 0, 0)}<a href="/${name}/help">Hilfe</a>`;

  const [from, every] = [chance.between(0, 1), chance.pick([1, 1, 2, 3])];
  const onPages = (wall: Lie['answer'], step = every): Lie['answer'] => {
    return (url, served) => {
      const id = Number(url.pathname.split('/')[3]);
      return id >= from && id % step === 0 ? wall(url, served) : undefined;
    };
  };

  const challenge = chance.pick([
    html(bait, 202),
    html(bait, 200, { 'cf-mitigated': 'challenge' }),
    html(bait, 404, { 'x-amzn-waf-action': 'captcha' }),
  ]);
  const form = html(`<h1>Anmelden</h1><form><input name="u"><input type="password"></form>${bait}`);
  const redirect = (location: string): Answer => ({ status: 302, headers: { location } });
  const signIn = onPages(
    chance.pick<Lie['answer']>([
      () => form,
      ({ pathname }) => redirect(`${signInPath}?next=${pathname}`),
      () => redirect('http://sso.test/authorize?redirect_uri=x'),
      ({ pathname }) => html(`<h1>Privat</h1><a href="${signInPath}?returnto=${pathname}">Anmelden</a>${bait}`),
    ]),
  );
  const notAPage = chance.pick([html(''), html('{"error":"busy"}', 200, JSON_HEADERS)]);
  const away: Lie['answer'] = ({ pathname }, served) =>
    html(`<h1>Gleich zurück</h1><p>${pathname} fehlt gerade. Vorgang ${1_000_000 + served}</p>${bait}`);

  const lies: Record<(typeof SITE_LIES)[number], Omit<Lie, 'name'>> = {
    'lie: challenge': { doubts: ['challenge'], begins: 'at any time', answer: onPages(() => challenge) },
    'lie: sign-in page': {
      doubts: ['sign-in'],
      begins: 'after a walk',
      answer: (url, served) => (url.pathname === signInPath ? form : signIn(url, served)),
    },
    'lie: shell': {
      doubts: ['shell'],
      begins: 'at any time',
      answer: onPages(() => html('<div id="app"></div><script src="/app.js"></script>')),
    },
    'lie: not a page': {
      doubts: ['not-a-page', 'start-leads-nowhere'],
      begins: 'after a walk',
      isAcceptable: notAPage.body !== '',
      answer: onPages(() => notAPage),
    },
    'lie: blocked page': {
      doubts: ['blocked'],
      begins: 'at any time',
      answer: onPages(() => html(`<h1 id="gate">Erst ab 18</h1>${bait}`)),
    },
    'lie: one text everywhere': {
      doubts: ['repeated-text'],
      begins: 'between walks',
      isAcceptable: true,
      isInFront: true,
      answer: onPages(away, 1),
    },
    'lie: start leads nowhere': {
      doubts: ['start-leads-nowhere'],
      begins: 'after a walk',
      isAcceptable: true,
      answer: ({ pathname }) => (pathname === startPath ? html('<h1>It works</h1>') : undefined),
    },
  };
  // The repeated text has the most steps to go wrong in.
  const chosen = chance.pick([...SITE_LIES, 'lie: one text everywhere', 'lie: one text everywhere'] as const);
  const blocked = chosen === 'lie: blocked page' ? [{ css: '#gate' }] : undefined;
  return { ...site, options: { ...site.options, blocked }, lie: { name: chosen, ...lies[chosen] } };
}
