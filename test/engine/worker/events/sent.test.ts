import { json } from 'node:stream/consumers';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { expect, test } from 'vitest';
import { requestRun } from '../../../../shared/engine/runs/run-requests.js';
import { readHead } from '../../../../shared/engine/state/head.js';
import { closeRun, emptySummary } from '../../../../shared/engine/state/run-history.js';
import { SCHEMAS } from '../../../../shared/engine/worker/events/schemas.js';
import { listShards } from '../../../../shared/output/shard-index.js';
import { eventBridgeEvents } from '../../../../shared/store/backends/aws/events.js';
import type { OutgoingEvent } from '../../../../shared/store/ports/events.js';
import type { Store } from '../../../../shared/store/ports/store.js';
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

test('while the bus is down no commit is sealed and no run closes, and then both are announced', async () => {
  const store = memoryStore();
  store.events = { publish: () => Promise.reject(new Error('down')) };
  await requestRun(store, 's', { kind: 'run' });
  const { open: run } = await readHead(store, 's');
  await stageChanges(store, keyed('{}'));
  await expect(sealStaged(store)).rejects.toThrow('down');
  await expect(closeRun(store, run, emptySummary('s', run, 1))).rejects.toThrow('down');
  expect((await readHead(store, 's')).open).toEqual(run);

  const heard = listenTo(store);
  await sealStaged(store);
  await closeRun(store, run, emptySummary('s', run, 2));
  expect(heard).toMatchObject([{ type: 'Shard Sealed' }, { type: 'Run Finished', detail: emptySummary('s', run, 1) }]);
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
