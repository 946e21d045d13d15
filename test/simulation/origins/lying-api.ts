// A list that for a while gives less than it has, with a 200.
import { apiOrigin, type ListShape, PAGINGS } from './api.js';
import { API_LIES, type Lie } from './lie.js';
import { JSON_HEADERS, type Origin, type OriginSetting } from './origin.js';

/** A list has shrunk once it has lost over half of its keys, and over ten. */
const SHRINKS = { from: 13, to: 2 };

export function lyingApi(setting: OriginSetting): Origin {
  const { chance } = setting;
  const chosen = chance.pick(API_LIES);
  const { token, after, offset } = PAGINGS;
  const shapes: Record<typeof chosen, ListShape> = {
    'lie: token dropped': { pagings: [token], least: 6 },
    'lie: error as success': {},
    'lie: short of total': { isCounted: true, least: 3, hasWindows: false },
    // By page number, a list that fills up again during a walk skips records, and nothing shows it.
    'lie: shrunk': { pagings: [token, after, offset], least: SHRINKS.from, hasWindows: false },
  };
  const { list, edit, ...api } = apiOrigin(setting, shapes[chosen]);
  const keys = () => Object.keys(api.history.latest().get(0)?.items ?? {});
  const json = (body: object, headers = {}) => ({
    status: 200,
    headers: { ...JSON_HEADERS, ...headers },
    body: JSON.stringify(body),
  });

  const offer = chance.pick<(next: string) => [body: object, headers?: object]>([
    (next) => [{ meta: { nextCursor: next } }],
    () => [{ has_more: true }],
    () => [{ next: null, pageInfo: { hasNextPage: true } }],
    (next) => [{}, { link: `<?after=${next}>; rel="next"` }],
  ]);
  const error = chance.pick([
    { data: [], errors: [{ message: 'The query timed out.' }] },
    { data: null, error: 'Try again later.' },
  ]);
  const sparesFirstPage = chance.odds(0.5);
  let withheld = '';

  const lies: Record<typeof chosen, Omit<Lie, 'name'>> = {
    'lie: token dropped': {
      doubts: ['next-page-unread'],
      begins: 'at any time',
      answer(url, served) {
        const { next, ...rest } = list(url, served);
        if (!next) return undefined;
        const [body, headers] = offer(next);
        return json({ ...rest, ...body }, headers);
      },
    },
    'lie: error as success': {
      doubts: ['error-in-response'],
      begins: 'at any time',
      answer: ({ search }) =>
        sparesFirstPage && !/after=|offset=[1-9]|page=[2-9]/.test(search) ? undefined : json(error),
    },
    'lie: short of total': {
      doubts: ['short-of-total'],
      begins: 'between walks',
      standsStill: true,
      onBegin() {
        withheld = chance.pick(keys());
        edit(withheld);
      },
      answer(url, served) {
        const [{ total }, fewer] = [list(url, served), list(url, served, (id) => id !== withheld)];
        return fewer.total === total ? undefined : json({ ...fewer, total });
      },
    },
    'lie: shrunk': {
      doubts: ['shrunk'],
      begins: 'between walks',
      isAcceptable: true,
      // An edit that the walk sees gives it a newer cursor to hold back.
      onBegin: () => edit(keys()[0]),
      answer(url, served) {
        const left = keys().slice(0, SHRINKS.to);
        return url.searchParams.has('since') ? undefined : json(list(url, served, (id) => left.includes(id)));
      },
    },
  };
  // Without `deletes`, a walk that has shrunk is complete.
  const options = chosen === 'lie: shrunk' ? { ...api.options, deletes: true } : api.options;
  return { ...api, options, lie: { name: chosen, ...lies[chosen] } };
}
