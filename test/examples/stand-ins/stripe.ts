// Stripe's list of events: newest first, paged by the id of the last one seen, and strict about its params.
import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Handler } from '../../support/origin.js';

export const KEY = 'rk_test_forTheStandInOnly';

/** Ids say nothing of order. */
export const event = (number: number, created: number) => ({
  id: `evt_${hash('sha1', `${number}`).slice(0, 24)}`,
  object: 'event',
  type: 'charge.succeeded',
  created,
  pending_webhooks: 1,
  data: { object: { object: 'charge', amount: number } },
});

const PARAMS = ['limit', 'starting_after', 'created[gte]'];

/** `events` are oldest first. */
export function stripe(events: ReturnType<typeof event>[]) {
  const served: number[] = [];

  function answer({ headers }: IncomingMessage, url: URL): [status: number, body: object] {
    const refuse = (status: number, message: string): [number, object] => [
      status,
      { error: { type: 'invalid_request_error', message } },
    ];
    const query = Object.fromEntries(url.searchParams);
    const { limit = '10', starting_after: after, 'created[gte]': from = '0' } = query;
    const unknown = Object.keys(query).find((name) => !PARAMS.includes(name));
    if (headers.authorization !== `Bearer ${KEY}`) return refuse(401, 'The key is not valid.');
    if (url.pathname !== '/v1/events') return refuse(404, 'No such URL.');
    if (unknown) return refuse(400, `No such parameter: ${unknown}`);
    if (!/^([1-9]\d?|100)$/.test(limit) || !/^\d{1,10}$/.test(from)) return refuse(400, 'Not a valid integer.');
    const end = after === undefined ? events.length : events.findIndex(({ id }) => id === after);
    if (end < 0) return refuse(400, `No such event: ${after}`);

    const list = events.filter(({ created }, at) => at < end && created >= Number(from)).reverse();
    const data = list.slice(0, Number(limit));
    served.push(data.length);
    return [200, { object: 'list', url: url.pathname, has_more: list.length > data.length, data }];
  }

  const handle: Handler = (request, response, url) => {
    const [status, body] = answer(request, url);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
  return { handle, served };
}
