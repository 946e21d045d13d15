import { json } from 'node:stream/consumers';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { describe, expect, test, vi } from 'vitest';
import { resetSource } from '../../../../shared/app/control/reset.js';
import { readStatus } from '../../../../shared/app/status/status.js';
import { allOf } from '../../../../shared/base/collections.js';
import { AWS_TUNING } from '../../../../shared/engine/context/tuning.js';
import { requestRun } from '../../../../shared/engine/runs/run-requests.js';
import { readHead } from '../../../../shared/engine/state/head.js';
import { closeRun, emptySummary } from '../../../../shared/engine/state/run-history.js';
import { createEngine } from '../../../../shared/engine/worker/engine.js';
import { SCHEMAS } from '../../../../shared/engine/worker/events/schemas.js';
import { handleMessage } from '../../../../shared/engine/worker/handle-message.js';
import { flushOutbox, sendOrKeep } from '../../../../shared/output/outbox.js';
import { listShards } from '../../../../shared/output/shard-index.js';
import { eventBridgeEvents } from '../../../../shared/store/backends/aws/events.js';
import { OUTBOX } from '../../../../shared/store/layout.js';
import type { OutgoingEvent } from '../../../../shared/store/ports/events.js';
import type { Store } from '../../../../shared/store/ports/store.js';
import { resolve } from '../../../support/config.js';
import { serve } from '../../../support/origin.js';
import { keyed, sealStaged, stageChanges } from '../../../support/sealed.js';
import { collect } from '../../../support/stores.js';
import { killedAfter, listBench, memoryStore, numbered } from '../../../support/upkeep.js';

function listenTo(store: Store) {
  const heard: OutgoingEvent[] = [];
  store.events = { publish: async (events) => void heard.push(...events) };
  return heard;
}

test('a run announces each shard and then its summary, as the schemas say', async () => {
  const bench = await listBench(numbered(5), { shards: { rows: 2 } });
  const heard = listenTo(bench.store);
  const summary = await bench.run();
  const sealed = (await bench.shards()).map((shard) => ({
    type: 'Shard Sealed',
    detail: { ...shard, source: 's', location: bench.store.blobs.locate(shard.path) },
  }));
  expect(sealed).toHaveLength(3);
  expect(heard).toEqual([...sealed, { type: 'Run Finished', detail: summary }]);
  for (const { type, detail } of heard) SCHEMAS[type as 'Run Finished'].strict().parse({ stack: 'a', ...detail });
});

test("the schema of a run's event has the summary's optional fields too", () => {
  const run = { number: 1, id: 'a', request: { kind: 'run' }, startedAt: 0, phase: 'finishing', step: 0 } as const;
  const detail = {
    stack: 'a',
    ...emptySummary('s', run, 0),
    emptiedFields: [{ field: 'price', fill: 0.1, usualFill: 1, sinceRun: 'a' }],
    cursorTime: '2026-01-31T12:00:00.000Z',
  };
  expect(SCHEMAS['Run Finished'].parse(detail)).toEqual(detail);
});

test('wherever the sealer is killed, every shard is announced, and none before it is there', async () => {
  for (let steps = 0, wasKilled = true; wasKilled; steps++) {
    const store = memoryStore();
    const found = new Map<string, boolean>();
    const publish = async (events: readonly OutgoingEvent[]) => {
      for (const { path } of events.map(({ detail }) => detail as { path: string }))
        found.set(path, found.get(path) !== false && (await store.blobs.get(path)) !== undefined);
    };
    store.events = { publish };
    await stageChanges(store, keyed('{}', '{}', '{}', '{}'));
    wasKilled = await killedAfter(store, steps, sealStaged);
    await sealStaged(store);
    const shards = await collect(listShards(store, 's'));
    expect([shards.length, found]).toEqual([2, new Map(shards.map(({ path }) => [path, true]))]);
  }
});

describe('while the bus refuses events', () => {
  const { signal } = new AbortController();
  const waiting = (store: Store) => allOf(store.table.scan(OUTBOX));

  async function sealAndClose(store: Store) {
    await requestRun(store, 's', { kind: 'run' });
    const { open: run } = await readHead(store, 's');
    await stageChanges(store, keyed('{}'));
    await sealStaged(store);
    await closeRun(store, run, emptySummary('s', run, 1));
  }

  async function refused() {
    const store = memoryStore();
    store.events = { publish: () => Promise.reject(new Error('down')) };
    await sealAndClose(store);
    return store;
  }

  test('commits are sealed and runs close, the log and the status say so, and the events go once it takes them', async () => {
    const store = await refused();
    expect((await readHead(store, 's')).open).toBeUndefined();
    expect(await collect(listShards(store, 's'))).toHaveLength(1);
    const log = vi.fn();
    await flushOutbox({ ...store, log }, signal);
    expect(log.mock.calls).toEqual([['error', expect.stringContaining('outbox'), { error: 'down' }]]);

    const heard = listenTo(store);
    const config = await resolve({ name: 'test', sources: { s: { type: 'site', start: ['http://127.0.0.1:9/'] } } });
    const engine = createEngine({ store, config, log, tuning: AWS_TUNING, worker: { id: 'w', isDead: () => false } });
    const problems = async () =>
      (await readStatus(store, config.sources.s, { isAws: true, weir: () => '' })).findings.filter(
        ({ check }) => check === 'unsent-events',
      );
    expect(await problems()).toMatchObject([{ level: 'problem', message: expect.stringMatching(/: down$/) }]);
    await handleMessage(engine, '{"type":"keep"}', signal);
    expect(await problems()).toEqual([]);
    await engine.close();
    expect(heard.map(({ type }) => type).sort()).toEqual(['Run Finished', 'Shard Sealed']);
    expect(await waiting(store)).toEqual([]);
  });

  test('one that it never takes holds up no other', async () => {
    for (const bad of ['Run Finished', 'Shard Sealed']) {
      const store = await refused();
      store.events = { publish: async ([{ type }]) => (type === bad ? Promise.reject(new Error('no')) : undefined) };
      await flushOutbox({ ...store, log: () => {} }, signal);
      expect(await waiting(store)).toMatchObject([{ value: { event: { type: bad } } }]);
    }
  });

  test("a reset drops the source's own", async () => {
    const store = await refused();
    await sendOrKeep(store, 's2', [{ type: 'Run Finished', detail: {} }]);
    await resetSource({ ...store, clock: { ...store.clock, sleep: async () => {} } }, 's');
    expect(await waiting(store)).toMatchObject([{ sk: expect.stringMatching(/^s2#/) }]);
  });

  test('but not otherwise, the outbox is written to', async () => {
    const store = memoryStore();
    listenTo(store);
    await sealAndClose(store);
    expect(await waiting(store)).toEqual([]);
  });
});

/** PutEvents on loopback. `faultOf` gives an entry's error code, if it is to fail. */
async function bus(faultOf: (n: number) => string | undefined) {
  const accepted: { stack: string; n: number }[] = [];
  const sizes: number[] = [];
  const { url } = await serve(async (request, response) => {
    const { Entries } = (await json(request)) as { Entries: { Detail: string }[] };
    sizes.push(Entries.length);
    const results = Entries.map(({ Detail }) => {
      const ErrorCode = faultOf(JSON.parse(Detail).n);
      return ErrorCode ? { ErrorCode, ErrorMessage: 'no' } : { EventId: String(accepted.push(JSON.parse(Detail))) };
    });
    response.end(JSON.stringify({ Entries: results }));
  });
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const client = new EventBridgeClient({ endpoint: url, region: 'us-east-1', credentials });
  const events = Array.from({ length: 25 }, (_, n) => ({ type: 'Shard Sealed', detail: { n } }));
  return { accepted, sizes, publish: () => eventBridgeEvents(client, 'ours', 'weir-a-prod').publish(events) };
}

test('events go ten at a time with their stack, and only the entries that failed go again', async () => {
  const failing = new Set([0, 9, 24]);
  const { accepted, sizes, publish } = await bus((n) => (failing.delete(n) ? 'ThrottlingException' : undefined));
  await publish();
  expect(accepted.sort((a, b) => a.n - b.n)).toEqual(
    Array.from({ length: 25 }, (_, n) => ({ stack: 'weir-a-prod', n })),
  );
  expect(Math.max(...sizes)).toBe(10);
});

test('an entry that is denied fails the call, with advice', async () => {
  const { publish } = await bus((n) => (n === 3 ? 'AccessDeniedException' : undefined));
  await expect(publish()).rejects.toThrow(/the event bus ours \(AccessDeniedException: no\). Grant/);
});
