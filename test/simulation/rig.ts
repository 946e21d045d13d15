// For a race that is already known: the same ports and engine, with the one fault placed by hand.

import type { HttpRequest } from '../../shared/base/http.js';
import { AWS_TUNING } from '../../shared/engine/context/tuning.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { type Head, type Run, type RunRequest, readHead } from '../../shared/engine/state/head.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import { createEngine } from '../../shared/engine/worker/engine.js';
import { handleMessage } from '../../shared/engine/worker/handle-message.js';
import { readRows } from '../../shared/output/read-rows.js';
import { headKey } from '../../shared/store/layout.js';
import { type Clock, systemRandom } from '../../shared/store/ports/clock.js';
import { resolve } from '../support/config.js';
import { collect } from '../support/stores.js';
import { memoryBlobs } from './memory/blobs.js';
import { type Line, memoryPorts } from './memory/ports.js';
import { memoryQueue } from './memory/queue.js';
import { memoryTable } from './memory/table.js';
import type { Answer } from './origins/answer.js';
import { EPOCH } from './scheduler.js';

const MAX_SECONDS = 1_000;

/** Runs the source `s`. Each message gets a new worker, and the next one waits until that has ended or frozen. */
export async function createRig(source: object, answer: (url: URL, request: HttpRequest) => Answer, indexLag = 0) {
  const config = await resolve({ sources: { s: { rate: 'unlimited', robots: false, ...source } } });
  let time = EPOCH;
  const now = () => time;
  const clock: Clock = {
    now,
    async sleep(ms, signal) {
      // The only long sleep is that of a lease's renewal, which a frozen worker misses and no other needs.
      if (ms < AWS_TUNING.watchMs) time += Math.ceil(ms);
      else if (!signal?.aborted) await new Promise((wake) => signal?.addEventListener('abort', wake));
    },
  };
  const memory = {
    table: memoryTable({ now, indexLag: () => indexLag }),
    blobs: memoryBlobs(),
    queue: memoryQueue({ now }),
    deadLetters: memoryQueue({ now }),
    pageSize: 1_000,
  };
  const direct: Line = async (_verb, _subject, items, effect) => items.map((item) => effect(item));
  const store = memoryPorts(memory, direct, clock, systemRandom());
  let trap: { call: RegExp; phase?: Run['phase']; caught(thaw: () => Promise<void>): void } | undefined;

  function handle(body: string): Promise<void> {
    return new Promise((goOn, fail) => {
      const pass = async (call: string) => {
        if (!trap?.call.test(call)) return;
        if (trap.phase && trap.phase !== memory.table.read<Head>(headKey('s'))?.value.open?.phase) return;
        const { caught } = trap;
        trap = undefined;
        await new Promise<void>((thaw) => {
          caught(() => Promise.resolve(thaw()).then(() => handled));
          goOn();
        });
      };
      const line: Line = async (verb, subject, items, effect) => {
        await pass(`${verb} ${subject}`);
        const results = await direct(verb, subject, items, effect);
        await pass(`after ${verb} ${subject}`);
        return results;
      };
      const send = async (request: HttpRequest) => {
        await pass(`GET ${request.url}`);
        const { status, headers = {}, body = '' } = answer(new URL(request.url), request);
        return { url: request.url, status, headers, body: Buffer.from(body) };
      };
      const engine = createEngine({
        store: memoryPorts(memory, line, clock, store.random),
        worker: { id: store.random.token(), isDead: () => false },
        config,
        log: () => {},
        tuning: AWS_TUNING,
        transport: { sender: () => send, close: async () => {} },
      });
      const handled = handleMessage(engine, body, new AbortController().signal);
      handled.then(goOn, fail);
    });
  }

  async function until(condition: () => unknown): Promise<void> {
    for (let seconds = 0; !(await condition()); ) {
      const [message] = memory.queue.receive({ max: 1, hideForMs: Infinity });
      if (message) await handle(message.body);
      else if (++seconds > MAX_SECONDS) throw new Error(`It never came true that ${condition}`);
      else time += 1_000;
      if (!message && seconds % 60 === 0) await handle('{"type":"keep"}');
    }
  }

  const head = () => readHead(store, 's');
  const idle = () => until(async () => !(await head()).open);
  const start = async (kind: RunRequest['kind'] = 'run') => (await requestRun(store, 's', { kind })).id;

  return {
    store,
    until,
    head,
    idle,
    start,
    async run(kind?: RunRequest['kind']) {
      const id = await start(kind);
      await idle();
      return findRun(store, 's', id);
    },
    /** Works on until a worker comes to this call, and freezes it there. Gives what thaws it and sees it out. */
    async freezeAt(call: RegExp, phase?: Run['phase']): Promise<() => Promise<void>> {
      let thaw: (() => Promise<void>) | undefined;
      trap = {
        call,
        phase,
        caught: (given) => {
          thaw = given;
        },
      };
      await until(() => thaw);
      return thaw as () => Promise<void>;
    },
    rows: async () =>
      (await collect(readRows(store, 's'))).map(({ op, key, value }) => `${op} ${key} ${value.v ?? ''}`.trim()),
  };
}
