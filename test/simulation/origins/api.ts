// A list in the order of its ids, paged in one of four ways, which can be asked for what changed in a span of time.
import { historyOf, JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';

const DAY_MS = 86_400_000;

export const PAGINGS = {
  token: { type: 'token', path: 'next', param: 'after' },
  after: { type: 'after', field: 'id', param: 'after' },
  offset: { type: 'offset' },
  page: { type: 'page' },
};

/** What a lie needs of its list. The rest is left to chance. */
export interface ListShape {
  pagings?: object[];
  /** So many records are there from the start, and are never removed. */
  least?: number;
  isCounted?: boolean;
  hasWindows?: false;
}

export interface ApiOrigin extends Origin {
  /** The body of an answer, as if the list had only the ids that it `shows`. */
  list(
    url: URL,
    served: number,
    shows?: (id: string) => boolean,
  ): { data: object[]; next?: string | null; total: number };
  /** Gives the key a new value, and adds it if it is new. */
  edit(key: string): void;
}

/** `skewMs` is added to the lookback, as the manual asks of a user whose clocks disagree. */
export function apiOrigin({ name, chance, now, skewMs }: OriginSetting, shape: ListShape = {}): ApiOrigin {
  const { pagings = Object.values(PAGINGS), least = 0, isCounted = chance.odds(0.3), hasWindows = true } = shape;
  const size = chance.between(3, 5);
  const start = now() - 2 * DAY_MS;
  const editedAt: number[] = [];
  const valueAt = (at: number) => editedAt.push(at) - 1;
  let ids = 100;
  const first = Array.from({ length: Math.max(least, chance.between(2, 12)) }, () => [
    `k${++ids}`,
    valueAt(start + chance.between(0, 2 * DAY_MS)),
  ]);
  const history = historyOf(new Map([[0, { links: [], items: Object.fromEntries(first) }]]), now);
  const items = () => history.latest().get(0)?.items ?? {};

  const paginate = { ...chance.pick(pagings), totalPath: isCounted ? 'total' : undefined };
  const cursor = { field: 'at', param: 'since', format: 'unix-ms', lookback: `${skewMs + 1}ms` };
  const windows = { endParam: 'until', step: '1d', start: new Date(start).toISOString() };
  const incremental = chance.pick([undefined, cursor, cursor, hasWindows ? { ...cursor, ...windows } : cursor]);

  const edit = (key: string) => history.set(0, { links: [], items: { ...items(), [key]: valueAt(now()) } });

  const list: ApiOrigin['list'] = ({ searchParams: query }, served, shows = () => true) => {
    const [since, until] = [Number(query.get('since') ?? 0), Number(query.get('until') ?? Infinity)];
    const all = Object.entries(items())
      .map(([id, v]) => ({ id, alt: `x${id}`, v, at: editedAt[v], served }))
      .filter(({ id, at }) => at >= since && at <= until && shows(id));
    const rows = all.filter(({ id }) => id > (query.get('after') ?? ''));
    const offset = Number(query.get('offset') ?? 0) + (Number(query.get('page') ?? 1) - 1) * size;
    const data = rows.slice(offset, offset + size);
    return { data, next: rows.length > offset + size ? data.at(-1)?.id : null, total: all.length };
  };

  return {
    name,
    history,
    list,
    edit,
    editsHide: incremental !== undefined && 'endParam' in incremental,
    options: {
      type: 'api',
      request: { url: `http://a.test/${name}/list` },
      records: 'data',
      paginate,
      incremental,
    },
    answer(_request, url, served) {
      const body = list(url, served);
      return { status: 200, headers: JSON_HEADERS, body: JSON.stringify(body), records: body.data.length };
    },
    change() {
      const keys = Object.keys(items());
      const key = chance.pick(keys);
      const { [key]: _dropped, ...fewer } = items();
      if (keys.indexOf(key) >= least && chance.odds(0.35)) history.set(0, { links: [], items: fewer });
      else edit(key && chance.odds(0.7) ? key : `k${++ids}`);
    },
    mayRaise(kind, since) {
      const changes = history.since(since).length - 1;
      // A list that grows by a page before each of three requests shows the same last page, as a clamped offset does.
      if (kind === 'paging-ignored') return changes >= 3;
      if (kind !== 'shrunk') return kind === 'moving-list' && changes > 0;
      const everListed = new Set(history.since(0).flatMap((pages) => Object.keys(pages.get(0)?.items ?? {})));
      return 2 * history.lasting(since, { unedited: false }).size < everListed.size;
    },
  };
}
