// The real engine and meter on the simulation's clock and ports, with latencies that are stated. It spends no CPU
// time unless it is given `cpuMs`.

import { ASSUMED, LATENCY_MS } from '../../shared/app/estimate/plan.js';
import { noteSchedule } from '../../shared/app/status/schedule-note.js';
import { readStatus } from '../../shared/app/status/status.js';
import { allOf } from '../../shared/base/collections.js';
import { AWS_TUNING } from '../../shared/engine/context/tuning.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import type { RunSummary } from '../../shared/engine/state/summary.js';
import { createEngine } from '../../shared/engine/worker/engine.js';
import { handleMessage } from '../../shared/engine/worker/handle-message.js';
import { runInvocation } from '../../shared/engine/worker/invocation.js';
import type { Commit } from '../../shared/output/shard-index.js';
import { meteredStore } from '../../shared/store/backends/aws/metered-store.js';
import { partition } from '../../shared/store/layout.js';
import { createMeter } from '../../shared/store/meter/meter.js';
import { NO_USAGE } from '../../shared/store/meter/usage.js';
import { type Clock, systemRandom } from '../../shared/store/ports/clock.js';
import { memoryBlobs } from '../../test/simulation/memory/blobs.js';
import { type Line, memoryPorts } from '../../test/simulation/memory/ports.js';
import { memoryQueue } from '../../test/simulation/memory/queue.js';
import { memoryTable } from '../../test/simulation/memory/table.js';
import { createScheduler } from '../../test/simulation/scheduler.js';
import { resolve } from '../../test/support/config.js';
import { ASSUMED_LIMITS, stackLimits } from './limits.js';

const FETCHERS = 8;
const OPEN_CALLS = 32;
const INDEX_LAG_MS = 10;
const KEEP_EVERY_MS = 300_000;

/** Answers with a handler of `node:http`'s shape. */
function answer(handle, { url, headers }) {
  const reply = { url, status: 200, headers: {}, body: Buffer.alloc(0) };
  const response = {
    writeHead: (status, given = {}) => Object.assign(reply, { status, headers: given }) && response,
    end: (body = reply.body) => Object.assign(reply, { body }),
  };
  const { host, pathname, search } = new URL(url);
  handle({ url: pathname + search, headers: { ...headers, host } }, response);
  return reply;
}

/** A deployed stack: eight fetchers, the queue that feeds them, and the five-minute schedule. Metering doubles its CPU time. */
export async function virtualStack({ sources, handle, memoryMb, latencyMs, isMetered = true, cpuMs = undefined }) {
  const config = await resolve({ name: 'bench', aws: { memory: memoryMb }, sources });
  const time = createScheduler(Infinity);
  const now = () => time.now;
  const clock: Clock = {
    now,
    sleep: (ms, signal) =>
      new Promise((wake) => {
        if (signal?.aborted) return wake();
        const end = () => wake(signal?.removeEventListener('abort', end));
        signal?.addEventListener('abort', end);
        time.after(ms, end);
      }),
  };
  const memory = {
    table: memoryTable({ now, indexLag: () => INDEX_LAG_MS, staleMs: INDEX_LAG_MS }),
    blobs: memoryBlobs(),
    queue: memoryQueue({ now, onDue: (ms) => time.after(ms, deliver) }),
    deadLetters: memoryQueue({ now }),
    pageSize: 1_000,
  };
  const line: Line = async (verb, subject, items, effect) => {
    if (items.length === 0) return [];
    const service = verb === 'send' || subject === 'queue' ? 'queue' : subject.includes('#') ? 'table' : 'blobs';
    await time.sleep(LATENCY_MS[service] * (verb === 'write' ? Math.ceil(items.length / OPEN_CALLS) : 1));
    const results = items.map((item) => effect(item));
    // Lets the index catch up, or its backlog would be searched for each write.
    if (verb === 'write') memory.table.catchUp();
    return results;
  };
  const store = { ...memoryPorts(memory, line, clock, systemRandom()), events: { publish: async () => {} } };
  const limit = cpuMs && stackLimits(time, cpuMs, memoryMb);
  const computers = new Map();
  const engines = Array.from({ length: FETCHERS }, (_, id) => {
    const meter = isMetered ? createMeter(clock, memoryMb) : undefined;
    const { store: own, compute } = limit ? limit(store) : { store, compute: undefined };
    computers.set(`fetcher-${id}`, compute);
    async function send(request) {
      await time.sleep(latencyMs);
      const reply = answer(handle, request);
      await compute?.(ASSUMED.rowsPerApiPage * cpuMs.fetchRow);
      return reply;
    }
    return createEngine({
      store: meter ? meteredStore(own, meter.count) : own,
      meter,
      worker: { id: `fetcher-${id}`, isDead: () => false },
      config,
      log: () => {},
      tuning: AWS_TUNING,
      transport: { sender: () => send, close: async () => {} },
    });
  });
  // Loading a source takes real time, which must not pass for virtual.
  for (const engine of engines) for (const name of Object.keys(sources)) await engine.runtime(name);
  const never = new AbortController().signal;
  const free = [...engines];

  const cold = new Set(engines);

  async function invoke(engine, { body, receipt }) {
    if (cpuMs) await time.sleep(ASSUMED_LIMITS.invokeMs);
    if (cpuMs && cold.delete(engine)) await computers.get(engine.worker.id)(cpuMs.warmUp);
    await runInvocation(engine, [{ body }], never, async (message) => {
      // Among a million pages a fetcher's cache of links seldom helps, and among these few it would.
      const { source } = JSON.parse(message.body);
      if (source) (await engine.runtime(source)).knownIn(-1);
      await handleMessage(engine, message.body, never, message.usage);
      return true;
    });
    memory.queue.remove(receipt);
    free.push(engine);
    deliver();
  }

  function deliver() {
    for (const message of memory.queue.receive({ max: free.length, hideForMs: Infinity }))
      invoke(free.shift(), message).catch(time.fail);
  }

  function schedule() {
    memory.queue.send({ body: '{"type":"keep"}', delayMs: 0 });
    time.after(KEEP_EVERY_MS, schedule);
  }
  time.after(KEEP_EVERY_MS, schedule);

  async function run(source: string): Promise<RunSummary> {
    const { id } = await requestRun(store, source, { kind: 'run' });
    for (;;) {
      await time.sleep(1_000);
      const found = await findRun(store, source, id);
      if (found && found.status !== 'open') return found;
    }
  }

  /** What the fetcher does with the schedule's message, but for the metrics' line. */
  async function idleKeep(monitoring: boolean) {
    const usage = { ...NO_USAGE };
    const counted = meteredStore(store, (item, quantity) => {
      usage[item] += quantity;
    });
    const engine = { ...engines[0], ...counted };
    const source = config.sources.s;
    await noteSchedule(engine, source);
    if (monitoring) await readStatus(engine, source, { isAws: true, weir: () => '' });
    await handleMessage(engine, '{"type":"keep"}', never);
    return usage;
  }

  return { time, store, queue: memory.queue, run, idleKeep, isIdle: () => free.length === FETCHERS };
}

/** Works one run of a source, and gives its summary and what one five-minute keep uses afterwards. */
export async function runVirtually({ source, ...options }) {
  const { time, run, idleKeep, isIdle } = await virtualStack({ ...options, sources: { s: source } });
  const result = {};
  async function story() {
    const summary = await run('s');
    while (!isIdle()) await time.sleep(1_000);
    await idleKeep(false);
    Object.assign(result, { summary, idle: { plain: await idleKeep(false), monitored: await idleKeep(true) } });
  }
  await time.run(story());
  return result;
}

/** Works one run of an API under `cpuMs`. Gives its rows a second as a whole, and from its middle commit to its last. */
export async function sealingRates({ source, ...options }) {
  const { time, store, run } = await virtualStack({ ...options, sources: { s: source }, isMetered: false });
  const result = {};
  async function story() {
    const began = time.now;
    const summary = await run('s');
    const whole = (1000 * summary.rows) / (time.now - began);
    const commits = (await allOf(store.table.scan<Commit>(partition('s', 'commits')))).map(({ value }) => value);
    // The time from one commit point to the next goes mostly to the earlier commit's keys, so its rows are the ones counted.
    const half = commits.length >> 1;
    const rows = commits.at(-2).totals.rows - commits[half - 1].totals.rows;
    Object.assign(result, { summary, whole, warm: (1000 * rows) / (commits.at(-1).at - commits[half].at) });
  }
  await time.run(story());
  return result;
}
