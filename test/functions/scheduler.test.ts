import { expect, test, vi } from 'vitest';
import { handler } from '../../functions/scheduler.js';
import { listRuns } from '../../shared/engine/state/run-history.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { take } from '../store/backends/contract/queue.js';
import { useEmulators } from '../support/emulators.js';
import { jsonError } from '../support/fault-proxy.js';
import { collect } from '../support/stores.js';
import { deploy } from './deployment.js';

const endpoints = useEmulators();
const EVENT = { source: 'tree', time: '2026-12-25T03:00:00Z' };

test('an event starts one run however often it comes, and the next is skipped while that is open', async () => {
  const { store, logs } = await deploy(endpoints);
  await handler(EVENT);
  await handler({ ...EVENT, time: '2026-12-25T04:00:00+01:00' });
  await handler({ ...EVENT, time: '2026-12-25T04:00:00Z' });
  expect(logs.map(({ outcome }) => outcome)).toEqual(['started', 'repeated', 'skipped']);
  const runs = await collect(listRuns(store, 'tree'));
  expect(runs).toMatchObject([{ id: expect.stringMatching(/^20261225T030000Z-/), status: 'open' }]);
});

test('an event that failed to wake the keeper throws, and wakes it when it comes again', async () => {
  const { store, proxy } = await deploy(endpoints);
  proxy.inject('SendMessageBatch', jsonError('AccessDenied', 403));
  await expect(handler(EVENT)).rejects.toThrow(/SQS queue/);
  await handler(EVENT);
  const woken = (await take(store.queue, 1)).map(({ body }) => JSON.parse(body));
  expect(woken).toMatchObject([{ type: 'keep', source: 'tree' }]);
});

test('an interval that no cron can say fires only on its multiples, whatever the seconds', async () => {
  const { store, logs } = await deploy(endpoints);
  for (const time of ['02:00', '02:30', '03:00', '03:30']) {
    await handler({ source: 'tree', time: `2026-12-25T${time}:37Z`, everyMs: 90 * 60_000 });
  }
  expect(logs.map(({ outcome }) => outcome)).toEqual(['not due', 'not due', 'started', 'not due']);
  expect(await collect(listRuns(store, 'tree'))).toMatchObject([{ id: expect.stringMatching(/^20261225T030000Z-/) }]);
});

test.each([
  null,
  { time: EVENT.time },
  { source: 'tree' },
  { source: 'tree', time: '<aws.scheduler.scheduled-time>' },
  { source: 'tree', time: '2026-12-25T03:00:00' },
  { source: 'tree', time: '2026-13-45T03:00:00Z' },
])('the event %j is refused before any call', async (event) => {
  const { proxy } = await deploy(endpoints);
  await expect(handler(event)).rejects.toThrow(/The scheduler needs \{"source"/);
  expect(proxy.calls).toEqual([]);
});

test('a missing variable is named', async () => {
  await deploy(endpoints);
  vi.stubEnv(ENVIRONMENT.bucket, '');
  await expect(handler(EVENT)).rejects.toThrow(/lacks its environment variable WEIR_BUCKET/);
});
