// Whole engines on a virtual clock, so that a test can assert how much of a rate is used, and wait out hours.
import { setMaxListeners } from 'node:events';
import { afterAll, vi } from 'vitest';
import { followRun } from '../../../shared/app/control/follow-run.js';
import type { HttpRequest } from '../../../shared/base/http.js';
import { AWS_TUNING, LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { createEngine, type Engine } from '../../../shared/engine/worker/engine.js';
import { handleMessage } from '../../../shared/engine/worker/handle-message.js';
import { work } from '../../../shared/engine/worker/work.js';
import type { Transport } from '../../../shared/net/wire/transport.js';
import type { Clock } from '../../../shared/store/ports/clock.js';
import { seeded } from '../../simulation/chance.js';
import { memoryBlobs } from '../../simulation/memory/blobs.js';
import { type Line, memoryPorts } from '../../simulation/memory/ports.js';
import { memoryQueue } from '../../simulation/memory/queue.js';
import { memoryTable } from '../../simulation/memory/table.js';
import { createScheduler, EPOCH } from '../../simulation/scheduler.js';
import { resolve } from '../../support/config.js';
import { links } from '../../support/origin.js';

// Real time passes in zlib's thread pool, and the virtual clock would not wait for it.
vi.mock('node:zlib', async (original) => ({
  ...(await original<object>()),
  ...(await import('../../simulation/zlib-at-once.js')),
}));
afterAll(() => void vi.doUnmock('node:zlib'));

/**
 * `work` is the embedded worker's own loop. `laptop` is tuned like it, but woken by messages, which takes far fewer
 * steps. With `idle`, nothing works until the test starts a `shift`.
 */
export type Place = 'laptop' | 'lambda' | 'work' | 'idle';
export const PLACES: Place[] = ['laptop', 'lambda'];

export interface Visit {
  url: URL;
  /** Since the fleet began. */
  at: number;
  endedAt: number;
  worker: string;
  agent: string;
  proxy?: string | undefined;
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
  ms?: number;
  error?: Error;
}

export interface FleetOptions {
  sources: Record<string, object>;
  /** Whatever it leaves out is as on a healthy site, where `/<n>` links to n pages. */
  answer?(visit: Visit): Answer | undefined;
  /** Processes, or the most Lambdas. */
  workers?: number;
  /** How long a request takes to leave. */
  connectMs?(request: HttpRequest): number;
}

/** A source whose start page links to so many others. */
export const site = (pages: number, options: object = {}, host = 'shop.test') => ({
  type: 'site',
  start: [`http://${host}/${pages}`],
  extract: [{ match: '/p/*', fields: { title: 'h1' } }],
  robots: false,
  ...options,
});

function healthy({ pathname }: URL): string {
  const count = Number(pathname.slice(1));
  return count ? links(Array.from({ length: count }, (_, n) => `/p/${n}`)) : `<h1>${pathname}</h1>`;
}

export async function virtualFleet(place: Place, { sources, answer, workers = 3, connectMs }: FleetOptions) {
  const onAws = place === 'lambda';
  const config = await resolve({ name: 'test', sources });
  const scheduler = createScheduler(400_000);
  const chance = seeded(1);
  const now = () => scheduler.now;
  const visits: Visit[] = [];
  const writes: string[] = [];
  const logs: Record<string, unknown>[] = [];
  const bill = { workerMs: 0 };
  const memory = {
    table: memoryTable({ now, indexLag: () => (onAws ? 50 : 0), onWrite: ({ pk }) => writes.push(pk) }),
    blobs: memoryBlobs(),
    queue: memoryQueue({
      now,
      arrivals: (ms) => [onAws ? Math.ceil(ms / 1000) * 1000 + 30 : ms],
      onDue: (ms) => scheduler.after(ms, deliver),
    }),
    deadLetters: memoryQueue({ now }),
    pageSize: 1000,
  };
  const clock: Clock = {
    now,
    sleep: (ms, signal) =>
      new Promise((done) => {
        if (signal?.aborted) return done();
        const wake = () => {
          signal?.removeEventListener('abort', wake);
          done();
        };
        signal?.addEventListener('abort', wake);
        // Real timers are late.
        scheduler.after(ms + chance.between(0, 1), wake);
      }),
  };
  const line: Line = async (_verb, _subject, items, effect) => {
    if (items.length > 0) await scheduler.sleep(onAws ? chance.between(3, 10) : 1);
    return items.map((item) => effect(item));
  };
  let tokens = 0;
  const store = memoryPorts(memory, line, clock, { fraction: chance.fraction, token: () => `t${tokens++}` });

  const wireOf = (worker: string): Transport => ({
    close: async () => {},
    sender: () => async (request) => {
      if (connectMs) await scheduler.sleep(connectMs(request));
      request.onSent?.();
      const visit = {
        url: new URL(request.url),
        at: now() - EPOCH,
        endedAt: 0,
        worker,
        agent: request.headers['user-agent'],
        proxy: request.proxy,
      };
      visits.push(visit);
      const { status = 200, headers, body = healthy(visit.url), ms = 20, error } = answer?.(visit) ?? {};
      visit.endedAt = visit.at + ms;
      await scheduler.sleep(ms);
      if (error) throw error;
      return {
        url: request.url,
        status,
        headers: { 'content-type': 'text/html', ...headers },
        body: Buffer.from(body),
      };
    },
  });
  const dead = new Set<string>();
  const engines = Array.from({ length: workers }, (_, n) =>
    createEngine({
      store,
      config,
      worker: { id: `w${n}`, isDead: (id) => dead.has(id) },
      log: (level, message, fields) => logs.push({ level, message, ...fields }),
      tuning: onAws ? AWS_TUNING : { ...LOCAL_TUNING, ticks: place === 'laptop' },
      transport: wireOf(`w${n}`),
    }),
  );
  // Loading a source takes real time, which must not pass for virtual.
  for (const engine of engines) for (const name of Object.keys(sources)) await engine.runtime(name);

  const never = new AbortController().signal;
  setMaxListeners(0, never);
  const idle: Engine[] = !PLACES.includes(place) ? [] : Array.from({ length: onAws ? 1 : 4 }, () => engines).flat();
  function deliver() {
    if (idle.length === 0) return;
    for (const { body, receipt } of memory.queue.receive({ max: idle.length, hideForMs: 900_000 })) {
      const [engine, began] = [idle.shift() as Engine, now()];
      handleMessage(engine, body, never).then(() => {
        bill.workerMs += now() - began;
        memory.queue.remove(receipt);
        idle.push(engine);
        deliver();
      }, scheduler.fail);
    }
  }

  async function run(source: string) {
    const { id } = await requestRun(store, source, { kind: 'run' });
    return followRun(store, source, id, { signal: never, pollMs: 2000 });
  }

  /** One process that works for so long, and then is gone. */
  async function shift(worker: number, ms: number) {
    const over = new AbortController();
    scheduler.after(ms, () => over.abort());
    await work(engines[worker], { sources: Object.keys(sources), signal: over.signal });
    dead.add(engines[worker].worker.id);
  }

  /** Runs the clock, and the workers, until the story ends. */
  async function play<T>(story: () => Promise<T>): Promise<T> {
    const over = new AbortController();
    const working =
      place !== 'work' ? [] : engines.map((each) => work(each, { sources: Object.keys(sources), signal: over.signal }));
    const told = story().finally(() => over.abort());
    await scheduler.run(Promise.all([told, ...working]).then(() => {}));
    return told;
  }

  return {
    store,
    shift,
    visits,
    writes,
    logs,
    bill,
    run,
    play,
    sleep: scheduler.sleep,
    now: () => now() - EPOCH,
    runAll: () => play(() => Promise.all(Object.keys(sources).map(run))),
    times: (host = 'shop.test') => visits.filter(({ url }) => url.host === host).map(({ at }) => at),
  };
}
