// GitHub's two lists of a repository's issues, REST and GraphQL, with their tokens and quotas.
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Handler } from '../../support/origin.js';
import { range } from '../../support/walk.js';

export const TOKEN = 'ghp_forTheStandInOnly';

/** Issue `n` was last updated at hour `n`. */
export const hour = (count: number) => new Date(Date.UTC(2024, 0, 1, count)).toISOString().replace('.000', '');

export const issue = (number: number) => ({
  id: 9000 + number,
  number,
  title: `Issue ${number}`,
  state: number % 3 === 0 ? 'closed' : 'open',
  updated_at: hour(number),
  user: { login: 'octocat', type: 'User' } as { login: string; type: string } | null,
});

interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

const LISTS = ['/repos/nodejs/undici/issues', '/repositories/1/issues'];
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/;

export function github(count: number) {
  const state = {
    issues: range(1, count).map(issue),
    /** `reset` is in epoch seconds. The window that opens when the quota is spent is a second or two, not an hour. */
    quota: { remaining: 5000, reset: 0 },
    refused: 0,
    /** The number of an issue that GraphQL fails to resolve. */
    broken: 0,
    /** How many issues each answer held. */
    served: [] as number[],
  };
  const updatedSince = (since: string | null | undefined) =>
    state.issues.filter((it) => it.updated_at >= (since ?? ''));

  function rest(url: URL): Answer {
    const query = Object.fromEntries(url.searchParams);
    const { state: wanted = 'open', sort = 'created', direction = 'desc', since } = query;
    if (!LISTS.includes(url.pathname)) return { status: 404, body: { message: 'Not Found' } };
    if (!['open', 'closed', 'all'].includes(wanted) || (since !== undefined && !TIMESTAMP.test(since)))
      return { status: 422, body: { message: 'Validation Failed' } };
    const list = updatedSince(since).filter((it) => wanted === 'all' || it.state === wanted);
    if (sort === 'updated') list.sort((a, b) => a.updated_at.localeCompare(b.updated_at));
    if (direction === 'desc') list.reverse();
    const [size, page] = [Math.min(100, Number(query.per_page ?? 30)), Number(query.page ?? 1)];
    const last = Math.ceil(list.length / size);
    // A link names the repository by its id.
    const link = Object.entries({
      ...(page > 1 && { prev: page - 1 }),
      ...(page < last && { next: page + 1, last }),
      ...(page > 1 && { first: 1 }),
    })
      .map(
        ([rel, to]) => `<${url.origin}${LISTS[1]}?${new URLSearchParams({ ...query, page: `${to}` })}>; rel="${rel}"`,
      )
      .join(', ');
    const body = list.slice((page - 1) * size, page * size);
    state.served.push(body.length);
    return { headers: link ? { link } : {}, body };
  }

  /** It checks the query's variables, and takes its selection on trust. */
  async function graphql(request: IncomingMessage): Promise<Answer> {
    const { query, variables } = (await json(request)) as { query: string; variables: Record<string, string> };
    const { owner, name, first, after, since } = variables;
    const refuse = (message: string) => ({ body: { errors: [{ message }] } });
    const unused = Object.keys(variables).find((key) => query.split(`$${key}`).length < 3);
    if (unused) return refuse(`The query does not both declare and use $${unused}.`);
    if (!Number.isInteger(first) || Number(first) > 100) return refuse('`first` must be from 1 to 100.');
    if (since !== undefined && !TIMESTAMP.test(since)) return refuse('$since is no DateTime.');
    if (`${owner}/${name}` !== 'nodejs/undici') return refuse('No such repository.');

    const rest = updatedSince(since).filter(({ number }) => number > Number(atob(after ?? '')));
    const page = rest.slice(0, Number(first));
    const edges = page.map(({ id, number, title, state: open, updated_at: updatedAt, user }) => {
      const author = user && { __typename: user.type, login: user.login };
      const node = { id: `I_${id}`, number, title, state: open.toUpperCase(), updatedAt, author };
      return { node: number === state.broken ? null : node };
    });
    const endCursor = page.length > 0 ? btoa(`${page.at(-1)?.number}`) : null;
    const issues = { edges, pageInfo: { hasNextPage: rest.length > page.length, endCursor } };
    const errors = edges.some(({ node }) => !node) ? [{ message: 'Something went wrong.' }] : undefined;
    state.served.push(page.length);
    return { body: { data: { repository: { issues } }, errors } };
  }

  async function answer(request: IncomingMessage, url: URL): Promise<Answer> {
    const { quota } = state;
    const isGraphql = request.method === 'POST' && url.pathname === '/graphql';
    if (!request.headers['user-agent']) return { status: 403, body: { message: 'A User-Agent is required.' } };
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return { status: 401, body: { message: 'Bad credentials' } };
    if (quota.reset > 0 && Date.now() >= quota.reset * 1000) Object.assign(quota, { remaining: 5000, reset: 0 });
    if (quota.remaining <= 1) quota.reset ||= Math.ceil(Date.now() / 1000) + 1;
    if (quota.remaining === 0) {
      state.refused++;
      const message = 'API rate limit exceeded';
      return isGraphql ? { body: { errors: [{ type: 'RATE_LIMITED', message }] } } : { status: 403, body: { message } };
    }
    quota.remaining--;
    return isGraphql ? graphql(request) : rest(url);
  }

  const handle: Handler = async (request, response, url) => {
    const { status = 200, headers, body } = await answer(request, url);
    response.writeHead(status, {
      'content-type': 'application/json; charset=utf-8',
      'x-ratelimit-limit': 5000,
      'x-ratelimit-remaining': state.quota.remaining,
      'x-ratelimit-reset': state.quota.reset || Math.ceil(Date.now() / 1000) + 3600,
      ...headers,
    });
    response.end(JSON.stringify(body));
  };
  return Object.assign(state, { handle });
}
