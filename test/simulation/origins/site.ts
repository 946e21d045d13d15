// A small site on two hosts, with redirects, validators, dead links, and keys that two pages give or that move.
import { historyOf, type Origin, type OriginSetting, type Page } from './origin.js';

const ISLANDS_FROM = 100;
const WORDS = ['oak', 'ash', 'elm', 'fir', 'yew', 'teak', 'pine', 'lime'];
/** What an honest page may have in common with a wall. */
const SCRIPT = '<script>count()</script>';
const SIGN_IN_BOX = '<form><input name="u"><input type="password"></form>';

export const HTML_HEADERS = { 'content-type': 'text/html; charset=utf-8' };

export const itemHtml = (key: string, v: number, served: number) =>
  `<li><b>${key}</b><s>x${key}</s><i>${v}</i><u>${served}</u></li>`;

/** Longer than a wall. Every other edit rewords a page, for which its reading is held back and judged. */
function proseOf(id: number, { items }: Page): string {
  const newest = Math.max(0, ...Object.values(items));
  const word = WORDS[id % WORDS.length];
  const text =
    newest % 2 ? `Solid ${word} desks, made by hand and oiled twice.` : `Our ${word} shelves ship within a week.`;
  return `<h1>${word}</h1><p>${`${text} `.repeat(4)}</p>${newest % 3 ? '' : SCRIPT}`;
}

/** A steady site keeps its pages and links, and has enough of them for a wall to show by its copies. */
export function siteOrigin({ name, chance, now }: OriginSetting, { isSteady = false } = {}): Origin {
  const size = isSteady ? 6 : chance.between(2, 8);
  const hasProse = isSteady || chance.odds(0.3);
  const hosts = chance.pick([['a.test'], ['a.test', 'b.test']]);
  const maxDepth = !isSteady && chance.odds(0.25) ? chance.between(1, 3) : undefined;
  const [sharesKeys, redirects, validates] = [!isSteady && chance.odds(0.4), chance.odds(0.4), chance.odds(0.75)];
  let [edits, islands] = [0, ISLANDS_FROM];

  const urlOf = (id: number, kind = 'p') => `http://${hosts[id % hosts.length]}/${name}/${kind}/${id}`;
  const linkTo = (from: number, to: number) => urlOf(to, redirects && (from + to) % 3 === 0 ? 'r' : 'p');
  const anyPage = () => chance.between(0, size - 1);
  const keyFor = (id: number) =>
    sharesKeys && chance.odds(0.5) ? `s${chance.between(0, 1)}` : `k${id}.${chance.between(0, 1)}`;
  const newPage = (id: number, links: number[]): Page => ({
    links,
    items: { [keyFor(id)]: ++edits, [keyFor(id)]: ++edits },
  });

  const links = Array.from({ length: size }, () => (chance.odds(0.5) ? [anyPage()] : []));
  for (let id = 1; id < size; id++) links[chance.between(Math.max(0, id - 3), id - 1)].push(id);
  const history = historyOf(new Map(links.map((to, id) => [id, newPage(id, to)])), now, maxDepth);
  const tags = new Map<Page, string>();
  /** By the other pages that they link to, the URLs that have answered with no text. */
  const blanks = new Map<string, Set<string>>();

  function edited(id: number, page: Page | undefined): Page | undefined {
    if (!page) return newPage(id, [anyPage()]);
    const { [chance.pick(Object.keys(page.items))]: _dropped, ...fewer } = page.items;
    const changes = [
      () => ({ ...page, items: Object.fromEntries(Object.keys(page.items).map((key) => [key, ++edits])) }),
      () => ({ ...page, items: Object.fromEntries(Object.keys(page.items).map((key) => [key, ++edits])) }),
      () => ({ ...page, items: { ...page.items, [keyFor(id)]: ++edits } }),
      () => ({ ...page, items: fewer }),
      () => ({ ...page, links: [...page.links, anyPage()] }),
      () => ({ ...page, links: page.links.slice(1) }),
      () => (id === 0 ? page : undefined),
    ];
    return chance.pick(isSteady ? changes.slice(0, 3) : changes)();
  }

  return {
    name,
    history,
    options: {
      type: 'site',
      start: urlOf(0),
      robots: chance.odds(0.2),
      follow: { hosts, ignoreParams: 'via', maxDepth, order: chance.pick(['breadth', 'breadth', 'depth']) },
      extract: [{ each: 'li', allowEmpty: true, fields: { id: 'b', alt: 's', v: 'i', served: 'u' } }],
      key: 'id',
      // One page that goes can cut off most of a small site, which is no lie.
      ...(!isSteady && { health: { shrunk: false } }),
    },
    answer({ headers }, url, served) {
      const [, , kind, number] = url.pathname.split('/');
      const id = Number(number);
      if (kind === 'r') return { status: 302, headers: { location: `${urlOf(id)}?via=redirect` } };
      const page = history.latest().get(id);
      if (!page) return { status: 404 };
      const etag = tags.get(page) ?? `"${tags.size}"`;
      tags.set(page, etag);
      if (headers['if-none-match'] === etag) return { status: 304 };
      const items = Object.entries(page.items).map(([key, v]) => itemHtml(key, v, served));
      const anchors = page.links.map((to) => `<a href="${linkTo(id, to)}"></a>`);
      if (!hasProse && items.length === 0) {
        const targets = [...new Set(page.links)].filter((to) => to !== id).join();
        blanks.set(targets, (blanks.get(targets) ?? new Set<string>()).add(url.href));
      }
      const box = !isSteady && id % 3 === 1 ? SIGN_IN_BOX : '';
      const body = (hasProse ? proseOf(id, page) + box : '<body>') + items.join('') + anchors.join('');
      return {
        status: 200,
        headers: validates ? { ...HTML_HEADERS, etag } : HTML_HEADERS,
        body,
        records: items.length,
      };
    },
    change() {
      const ids = isSteady && chance.odds(0.1) ? [...history.latest().keys()] : [anyPage()];
      for (const id of ids) history.set(id, edited(id, history.latest().get(id)));
    },
    mayRaise(kind, since) {
      // Nothing tells such pages from each other. Two are enough, since probes that fail may count for the rest.
      if (kind === 'repeated-text') return [...blanks.values()].some((urls) => urls.size > 1);
      const isDeadEnd = history.since(since).some((pages) => pages.get(0)?.links.every((to) => to === 0));
      return kind === 'start-leads-nowhere' && isDeadEnd;
    },
    addable() {
      if (chance.odds(0.3)) return urlOf(0);
      // A wall shows only at a URL that has been read before, and a page's link to itself is not followed.
      const followed = links.flatMap((all, from) => all.filter((to) => to !== from).map((to) => linkTo(from, to)));
      if (isSteady) return chance.pick(followed);
      history.set(++islands, newPage(islands, []));
      return urlOf(islands);
    },
  };
}
