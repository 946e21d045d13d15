// A JSON Feed of the latest few entries, with or without a validator. An entry may be edited, and the oldest drops off.
import { historyOf, JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';

const MOST_ENTRIES = 4;

export function feedOrigin({ name, chance, now }: OriginSetting): Origin {
  const validates = chance.odds(0.7);
  let [ids, edits] = [100, 0];
  const first = Array.from({ length: chance.between(1, MOST_ENTRIES) }, () => [`e${++ids}`, ++edits]);
  const history = historyOf(new Map([[0, { links: [], items: Object.fromEntries(first) }]]), now);
  const items = () => history.latest().get(0)?.items ?? {};

  return {
    name,
    history,
    fields: { value: 'title', served: 'summary' },
    options: { type: 'feed', url: `http://a.test/${name}/feed.json` },
    answer({ headers }, _url, served) {
      const etag = `"${edits}"`;
      if (headers['if-none-match'] === etag) return { status: 304 };
      const entries = Object.entries(items()).map(([id, v]) => ({ id, title: `${v}`, summary: `${served}` }));
      const body = JSON.stringify({
        version: 'https://jsonfeed.org/version/1.1',
        title: name,
        items: entries.reverse(),
      });
      return { status: 200, headers: { ...JSON_HEADERS, ...(validates && { etag }) }, body, records: entries.length };
    },
    change() {
      const id = chance.odds(0.4) ? chance.pick(Object.keys(items())) : `e${++ids}`;
      const entries = Object.entries({ ...items(), [id]: ++edits }).slice(-MOST_ENTRIES);
      history.set(0, { links: [], items: Object.fromEntries(entries) });
    },
  };
}
