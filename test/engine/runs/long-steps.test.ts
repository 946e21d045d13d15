// Every message goes to a new worker, whose deadline comes after a few calls to the store.
import { expect, test } from 'vitest';
import { AWS_TUNING, type Tuning } from '../../../shared/engine/context/tuning.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { type Head, type RunRequest, readHead } from '../../../shared/engine/state/head.js';
import { findRun } from '../../../shared/engine/state/run-history.js';
import { createEngine } from '../../../shared/engine/worker/engine.js';
import { handleMessage } from '../../../shared/engine/worker/handle-message.js';
import { readRows } from '../../../shared/output/read-rows.js';
import { meteredStore } from '../../../shared/store/backends/aws/metered-store.js';
import { headKey } from '../../../shared/store/layout.js';
import { createMeter } from '../../../shared/store/meter/meter.js';
import { type Clock, systemRandom } from '../../../shared/store/ports/clock.js';
import { memoryBlobs } from '../../simulation/memory/blobs.js';
import { type Line, memoryPorts } from '../../simulation/memory/ports.js';
import { memoryQueue } from '../../simulation/memory/queue.js';
import { memoryTable } from '../../simulation/memory/table.js';
import { EPOCH } from '../../simulation/scheduler.js';
import { resolve } from '../../support/config.js';
import { collect } from '../../support/stores.js';

const PARENTS = 300;
const COMMON = { type: 'api', rate: 'unlimited', robots: false, paginate: false };

function sources(child: object = {}) {
  const request = { url: 'http://a.test/children/{parent.group}' };
  return {
    p: { ...COMMON, request: { url: 'http://a.test/parents' } },
    c: { ...COMMON, parent: 'p', request, deletes: { max: '100%' }, health: { shrunk: false }, ...child },
  };
}

/** Two parents share each group, and so one request. */
const parentsUpTo = (count: number) => Array.from({ length: 2 * count }, (_, id) => ({ id, group: id % count }));

function stack(callsPerInvocation: number, tuning: Partial<Tuning> = {}) {
  let time = EPOCH;
  const now = () => time;
  const clock: Clock = {
    now,
    async sleep(ms, signal) {
      if (ms < AWS_TUNING.watchMs) time += Math.ceil(ms);
      else if (!signal?.aborted) await new Promise((wake) => signal?.addEventListener('abort', wake));
    },
  };
  const table = memoryTable({ now, indexLag: () => 0 });
  const queue = memoryQueue({ now });
  const memory = { table, blobs: memoryBlobs(), queue, deadLetters: memoryQueue({ now }), pageSize: 3 };
  const store = memoryPorts(
    memory,
    async (_verb, _on, items, effect) => items.map((item) => effect(item)),
    clock,
    systemRandom(),
  );
  const meter = createMeter(clock, 512);
  const phase = () => table.read<Head>(headKey('c'))?.value.open?.phase;
  const origin = { parents: parentsUpTo(PARENTS), asked: [] as string[] };
  /** What the child's keeper did in the last run: its pauses by phase, and the rows that it touched. */
  let tally: Record<string, number> = {};
  const count = (what: string, by = 1) => (tally[what] = (tally[what] ?? 0) + by);

  async function send({ url }: { url: string }) {
    const group = /children\/(\d+)/.exec(url)?.[1];
    if (group) origin.asked.push(group);
    const body = group ? [{ id: `c${group}`, code: `k${group}` }] : origin.parents;
    return { url, status: 200, headers: {}, body: Buffer.from(JSON.stringify(body)) };
  }

  async function invoke(config: Awaited<ReturnType<typeof resolve>>, body: string) {
    const deadline = new AbortController();
    const isKeeper = JSON.parse(body).type === 'keep';
    let calls = 0;
    const line: Line = async (verb, subject, items, effect) => {
      const results = items.map((item) => effect(item));
      time += 1;
      if (!isKeeper) return results;
      if (++calls >= callsPerInvocation) deadline.abort();
      const kind = /^c#([tk])\d/.exec(subject)?.[1];
      if (kind) count(`${phase()} ${verb} ${kind}`, verb === 'scan' ? results.flat().length : items.length);
      if (verb === 'put' && subject.startsWith('staging/c/1-'))
        count(`${phase()} staged`, Number(subject.split('-')[2]));
      if (verb === 'put' && subject.startsWith('checkpoints/c/'))
        count(subject.endsWith('.state') ? `${phase()} pauses` : 'grouping files');
      if (verb === 'write' && subject === 'c#state checkpoint') count('checkpoint writes');
      return results;
    };
    const ports = { ...memoryPorts(memory, line, clock, store.random), events: { publish: async () => {} } };
    const engine = createEngine({
      store: meteredStore(ports, meter.count),
      meter,
      worker: { id: store.random.token(), isDead: () => false },
      config,
      log: () => {},
      tuning: { ...AWS_TUNING, ...tuning },
      transport: { sender: () => send, close: async () => {} },
    });
    await handleMessage(engine, body, deadline.signal);
  }

  async function run(name: string, child: object = {}, request: Partial<RunRequest> = {}) {
    const config = await resolve({ sources: sources(child) });
    tally = {};
    origin.asked = [];
    const { id } = await requestRun(store, name, { kind: 'run', ...request });
    for (let steps = 0; (await readHead(store, name)).open; steps++) {
      if (steps > 5_000) throw new Error(`The run does not end: ${JSON.stringify(tally)}`);
      const [message] = queue.receive({ max: 1, hideForMs: Infinity });
      time += message ? 1 : 1_000;
      if (!message) continue;
      queue.remove(message.receipt);
      await invoke(config, message.body);
    }
    return { summary: await findRun(store, name, id), tally };
  }

  async function liveKeys() {
    const live = new Set<string>();
    for (const { op, key } of await collect(readRows(store, 'c'))) {
      if (op === 'delete') live.delete(key);
      else live.add(key);
    }
    return [...live].sort();
  }

  return { origin, run, liveKeys, files: () => collect(store.blobs.list('checkpoints/c/')) };
}

const named = (prefix: string, count: number) => Array.from({ length: count }, (_, id) => `${prefix}${id}`).sort();

test('seeding, closing, deleting and rekeying each go on through ten invocations, with no work done over', async () => {
  const { origin, run, liveKeys, files } = stack(16, { stepBatch: 4 });
  await run('p');
  const first = await run('c');
  expect(first.summary).toMatchObject({ status: 'complete', inserts: PARENTS });
  expect(origin.asked.sort()).toEqual(named('', PARENTS));
  expect(first.tally['seeding pauses']).toBeGreaterThanOrEqual(10);
  expect(first.tally['closing pauses']).toBeGreaterThanOrEqual(10);
  // Closing reads the tasks twice, and once more for their evidence.
  expect(first.tally).toMatchObject({
    'seeding read t': PARENTS,
    'seeding write t': PARENTS,
    'closing scan t': 3 * PARENTS,
  });

  origin.parents = origin.parents.map((parent) => ({ ...parent, group: parent.group % 100 }));
  await run('p');
  const second = await run('c');
  expect(second.summary).toMatchObject({ status: 'complete', rows: PARENTS - 100, deletes: PARENTS - 100 });
  expect(second.tally['finishing pauses']).toBeGreaterThanOrEqual(20);
  // The keys are read once to be counted, and once to be deleted.
  expect(second.tally).toMatchObject({ 'finishing scan k': 2 * PARENTS, 'finishing staged': PARENTS - 100 });
  expect(await liveKeys()).toEqual(named('c', 100));
  expect(await files()).toEqual([]);
});

test('rekeying goes on through ten invocations, and moves each row once', async () => {
  const { origin, run, liveKeys } = stack(12, { stepBatch: 2 });
  await run('p');
  await run('c');
  // With hardly a task to seed, the pauses are the rekeying's.
  origin.parents = origin.parents.map((parent) => ({ ...parent, group: 0 }));
  await run('p');
  const { summary, tally } = await run('c', { key: 'code', deletes: false }, { rekey: true });
  expect(tally['seeding pauses']).toBeGreaterThanOrEqual(20);
  expect(tally['seeding staged']).toBe(2 * PARENTS);
  expect(summary).toMatchObject({ status: 'complete', rows: 2 * PARENTS, inserts: PARENTS, deletes: PARENTS });
  expect(await liveKeys()).toEqual(named('k', PARENTS));
});

test('parents and evidence that outgrow memory go through files, and give the same requests', async () => {
  const { origin, run, liveKeys, files } = stack(200, { groupingChars: 5_000 });
  await run('p');
  origin.parents = origin.parents.map((parent) => ({ ...parent, group: parent.group % 200 }));
  await run('p');
  const { summary, tally } = await run('c', { refresh: 'changed' });
  expect(tally['grouping files']).toBeGreaterThan(0);
  expect(origin.asked.sort()).toEqual(named('', 200));
  expect(summary).toMatchObject({ status: 'complete', inserts: 200 });
  expect(await liveKeys()).toEqual(named('c', 200));
  expect(await files()).toEqual([]);
  await run('c', { refresh: 'changed' });
  expect(origin.asked).toEqual([]);
});

test('a run whose steps each end in one turn writes no checkpoint', async () => {
  const { run } = stack(Infinity);
  await run('p');
  const { summary, tally } = await run('c');
  expect(summary).toMatchObject({ status: 'complete', inserts: PARENTS });
  expect(Object.keys(tally).filter((what) => /pauses|files|checkpoint/.test(what))).toEqual([]);
});

test('the cost of seeding counts for budget.usd, and the next run asks for the parents that are left', async () => {
  const { origin, run, liveKeys } = stack(16, { stepBatch: 4 });
  await run('p');
  const { summary } = await run('c', { budget: { usd: 0.000_01 } });
  expect(summary).toMatchObject({ status: 'partial', stoppedBy: { why: 'usd' }, requests: 0 });
  expect(summary?.cost.usage?.tableWrites).toBeGreaterThan(PARENTS);
  expect((await run('c')).summary).toMatchObject({ status: 'complete' });
  expect(origin.asked.sort()).toEqual(named('', PARENTS));
  expect(await liveKeys()).toEqual(named('c', PARENTS));
});
