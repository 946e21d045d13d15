import { expect, test } from 'vitest';
import { Throttled } from '../../../shared/base/failures.js';
import { MAX_QUIET_MS, throttling } from '../../../shared/net/layers/throttling.js';
import { systemClock } from '../../../shared/store/ports/clock.js';
import { API, NOW } from '../../support/walk.js';

const date = (ms: number) => new Date(NOW + ms).toUTCString();
const epoch = (ms: number) => String((NOW + ms) / 1000);

async function outcome(status: number, headers: Record<string, string>) {
  let quiet: number | undefined;
  const hold = async ({ waitMs }) => {
    quiet = waitMs;
  };
  const layer = throttling({ store: { clock: { ...systemClock, now: () => NOW } }, pacerOf: () => ({ hold }) });
  return layer(
    async ({ url }) => ({ url, status, headers, body: Buffer.alloc(0) }),
    {},
  )({
    url: API,
    method: 'GET',
    headers: {},
  }).then(
    () => ['passed', quiet],
    (error) => [error instanceof Throttled ? 'throttled' : error, error.waitMs],
  );
}

test.each<[number, Record<string, string>, string, number | undefined]>([
  [429, {}, 'throttled', undefined],
  [429, { 'retry-after': '2.5' }, 'throttled', 2500],
  [429, { 'retry-after': '3, 3' }, 'throttled', 3000],
  [429, { 'retry-after': 'soon' }, 'throttled', undefined],
  [429, { 'retry-after': '-1' }, 'throttled', undefined],
  [429, { 'retry-after': '9999999' }, 'throttled', MAX_QUIET_MS],
  [429, { 'retry-after': date(7000) }, 'throttled', 7000],
  [429, { 'retry-after': 'Tue Mar 10 12:00:07 2026' }, 'throttled', 7000],
  [429, { 'retry-after': date(-53_000), date: date(-60_000) }, 'throttled', 7000],
  [429, { 'x-ratelimit-reset': '1m30s' }, 'throttled', 90_000],
  [503, { 'retry-after': '0' }, 'throttled', 0],
  [503, {}, 'passed', undefined],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': epoch(9000) }, 'throttled', 9000],
  [403, { 'x-ratelimit-remaining': '0' }, 'throttled', undefined],
  [403, { 'retry-after': '60' }, 'throttled', 60_000],
  [403, { 'x-ratelimit-remaining': '12', 'x-ratelimit-reset': epoch(9000) }, 'passed', undefined],
  [404, { 'x-ratelimit-reset': epoch(9000) }, 'passed', undefined],
  [200, { 'ratelimit-remaining': '0', 'ratelimit-reset': '4' }, 'passed', 4000],
  [200, { 'x-rate-limit-remaining': '0', 'x-rate-limit-reset': String(NOW + 1500) }, 'passed', 1500],
  [200, { ratelimit: 'limit=9, remaining=0, reset=5' }, 'passed', 5000],
  [200, { ratelimit: '"burst";r=0;t=2, "day";r=40;t=900' }, 'passed', 2000],
  [200, { ratelimit: '"day";r=10;t=900', 'retry-after': '5' }, 'passed', undefined],
])('%i with %j is %s, and holds the host for %s ms', async (status, headers, what, wait) => {
  expect(await outcome(status, headers)).toEqual([what, wait]);
});
