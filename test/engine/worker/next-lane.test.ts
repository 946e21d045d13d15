import { expect, test } from 'vitest';
import { POLL_MS } from '../../../shared/store/backends/embedded/queue.js';
import { type Clock, systemClock } from '../../../shared/store/ports/clock.js';
import { testBench } from '../../support/engine.js';
import { html, links, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';

const HOUR_MS = 3_600_000;

test("takes a host's next lane when one ends, without waiting for the queue's poll", async () => {
  const paths = Array.from({ length: 200 }, (_, n) => `/${n}`);
  const { url } = await serve((request, response, asked) =>
    html(`<h1>${asked.pathname}</h1>${asked.pathname === '/' ? links(paths) : ''}`)(request, response, asked),
  );
  const seldomPolling: Clock = {
    ...systemClock,
    sleep: (ms, signal) => systemClock.sleep(ms === POLL_MS ? HOUR_MS : ms, signal),
  };
  const bench = testBench(
    { type: 'site', start: `${url}/`, follow: true, extract: [{ fields: { title: 'h1' } }], rate: 'unlimited' },
    { store: embeddedStore(undefined, seldomPolling), tuning: { forgottenMs: [HOUR_MS, HOUR_MS] } },
  );
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(await bench.rows()).toHaveLength(paths.length + 1);
});
