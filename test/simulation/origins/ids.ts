// Items under rising ids, asked for one at a time or in ranges. Some ids are gaps, and a gap may be filled later.
import { historyOf, JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';

export function idsOrigin({ name, chance, now }: OriginSetting): Origin {
  const step = chance.pick([undefined, 3]);
  let [latest, edits] = [chance.between(2, 9), 0];
  const ids = Array.from({ length: latest }, (_, i) => i + 1);
  const gaps = ids.filter(() => chance.odds(0.2));
  const first = Object.fromEntries(ids.filter((id) => !gaps.includes(id)).map((id) => [id, ++edits]));
  const history = historyOf(new Map([[0, { links: [], items: first }]]), now);
  const items = () => history.latest().get(0)?.items ?? {};
  const json = (value: unknown, records = 0) => ({
    status: 200,
    headers: JSON_HEADERS,
    body: JSON.stringify(value),
    records,
  });
  const base = `http://a.test/${name}`;

  return {
    name,
    history,
    options: {
      type: 'ids',
      request: { url: step ? `${base}/items?from={from}&to={to}` : `${base}/item?from={id}` },
      latest: { url: `${base}/latest` },
      step,
    },
    answer(_request, { pathname, searchParams: query }, served) {
      if (pathname.endsWith('/latest')) return json(latest);
      const [from, to] = [Number(query.get('from')), Number(query.get('to') ?? query.get('from'))];
      const rows = Object.entries(items())
        .map(([id, v]) => ({ id: Number(id), alt: `x${id}`, v, served }))
        .filter(({ id }) => id >= from && id <= to);
      if (step) return json(rows, rows.length);
      return rows[0] || chance.odds(0.5) ? json(rows[0] ?? null, rows.length) : { status: 404 };
    },
    // An item is never edited, since a cursor over ids does not promise to see that.
    change() {
      const { [chance.pick(Object.keys(items()))]: _dropped, ...fewer } = items();
      if (chance.odds(0.25)) return history.set(0, { links: [], items: fewer });
      if (chance.odds(0.25)) return void gaps.push(++latest);
      const id = (chance.odds(0.4) && gaps.pop()) || ++latest;
      history.set(0, { links: [], items: { ...items(), [id]: ++edits } });
    },
  };
}
