import { expect, test } from 'vitest';
import { range } from '../support/walk.js';
import { example } from './example.js';
import { event, KEY, stripe } from './stand-ins/stripe.js';

const START = Date.UTC(2024, 0, 1) / 1000;

test('reads every event, newest first, and then only those created since', async () => {
  const events = range(1, 250).map((number) => event(number, START + number * 3600));
  const api = stripe(events);
  const { run, rows } = await example('stripe-events', api.handle, { '${env:STRIPE_KEY}': KEY });
  expect(await run()).toMatchObject({ status: 'complete', inserts: 250 });
  expect(api.served.splice(0)).toEqual([100, 100, 50]);

  // More than a page of them, all in the very second that the cursor stands at.
  const newest = START + 250 * 3600;
  for (const delivered of events) delivered.pending_webhooks = 0;
  events.push(...range(251, 370).map((number) => event(number, newest)));
  const second = await run();
  expect(second).toMatchObject({ status: 'complete', mode: 'incremental', inserts: 120, updates: 0 });
  expect(second.hits.map(({ url }) => Number(url.searchParams.get('created[gte]')))).toEqual([
    newest - 300,
    newest - 300,
  ]);
  expect(api.served).toEqual([100, 21]);
  expect((await rows()).map(({ id }) => id).sort()).toEqual(events.map(({ id }) => id).sort());
});
