// A list in the order of its ids, paged in one of four ways, which can be asked for what changed in a span of time.
import { historyOf, JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';

const DAY_MS = 86_400_000;

/** `skewMs` is added to the lookback, as the manual asks of a user whose clocks disagree. */
export function apiOrigin({ name, chance, now, skewMs }: OriginSetting): Origin {
  const size = chance.between(3, 5);
  const start = now() - 2 * DAY_MS;
  const editedAt: number[] = [];
  const edit = (at: number) => editedAt.push(at) - 1;
  let ids = 100;
  const first = Array.from({ length: chance.between(2, 12) }, () => [
    `k${++ids}`,
    edit(start + chance.between(0, 2 * DAY_MS)),
  ]);
  const history = historyOf(new Map([[0, { links: [], items: Object.fromEntries(first) }]]), now);
  const items = () => history.latest().get(0)?.items ?? {};

  const paginate = chance.pick([
    { type: 'token', path: 'next', param: 'after' },
    { type: 'after', field: 'id', param: 'after' },
    { type: 'offset' },
    { type: 'page' },
  ]);
  const cursor = { field: 'at', param: 'since', format: 'unix-ms', lookback: `${skewMs + 1}ms` };
  const windows = { endParam: 'until', step: '1d', start: new Date(start).toISOString() };
  const incremental = chance.pick([undefined, cursor, cursor, { ...cursor, ...windows }]);

  return {
    name,
    history,
    editsHide: incremental !== undefined && 'endParam' in incremental,
    options: {
      type: 'api',
      request: { url: `http://a.test/${name}/list` },
      records: 'data',
      paginate,
      incremental,
    },
    answer(_request, { searchParams: query }, served) {
      const [since, until] = [Number(query.get('since') ?? 0), Number(query.get('until') ?? Infinity)];
      const rows = Object.entries(items())
        .map(([id, v]) => ({ id, alt: `x${id}`, v, at: editedAt[v], served }))
        .filter(({ id, at }) => at >= since && at <= until && id > (query.get('after') ?? ''));
      const offset = Number(query.get('offset') ?? 0) + (Number(query.get('page') ?? 1) - 1) * size;
      const data = rows.slice(offset, offset + size);
      const body = JSON.stringify({ data, next: rows.length > size ? data.at(-1)?.id : null });
      return { status: 200, headers: JSON_HEADERS, body, records: data.length };
    },
    change() {
      const key = chance.pick(Object.keys(items()));
      const { [key]: _dropped, ...fewer } = items();
      const changed = key && chance.odds(0.7) ? key : `k${++ids}`;
      history.set(0, { links: [], items: chance.odds(0.35) ? fewer : { ...items(), [changed]: edit(now()) } });
    },
  };
}
