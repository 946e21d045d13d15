// What the tests of `verify`, rewrites and replays share. The source is always `s`.
import { gunzipSync } from 'node:zlib';
import { replayArchive } from '../../shared/app/replay/replay.js';
import { allOf } from '../../shared/base/collections.js';
import { loadSource } from '../../shared/engine/context/source-runtime.js';
import { scanKeys } from '../../shared/output/key-state.js';
import { verify } from '../../shared/output/verify/verify.js';
import { allPartitions, FOLDERS, folder } from '../../shared/store/layout.js';
import { type Clock, systemClock, systemRandom } from '../../shared/store/ports/clock.js';
import type { Store } from '../../shared/store/ports/store.js';
import { memoryBlobs } from '../simulation/memory/blobs.js';
import { memoryPorts } from '../simulation/memory/ports.js';
import { memoryQueue } from '../simulation/memory/queue.js';
import { memoryTable } from '../simulation/memory/table.js';
import { resolve } from './config.js';
import { testBench } from './engine.js';
import { serve } from './origin.js';
import { collect } from './stores.js';
import { NO_RETRIES } from './titled-site.js';

/** The simulation's ports, which pass the back ends' contract. A test that starts over at each step cannot wait for a disk. */
export function memoryStore(clock: Clock = systemClock): Store {
  const { now } = clock;
  const table = memoryTable({ now, indexLag: () => 0 });
  const memory = {
    table,
    blobs: memoryBlobs(),
    queue: memoryQueue({ now }),
    deadLetters: memoryQueue({ now }),
    pageSize: 2,
  };
  return memoryPorts(
    memory,
    async (_verb, _subject, items, effect) => items.map((item) => effect(item)),
    clock,
    systemRandom(),
  );
}

export async function faultsOf(store: Store): Promise<string[]> {
  const messages: string[] = [];
  await verify(store, 's', ({ message }) => messages.push(message));
  return messages;
}

/** The text of every file in these folders, unzipped. */
export async function textIn({ blobs }: Store, ...folders: string[]): Promise<string> {
  let text = '';
  for (const folder of folders) {
    for (const { path } of await collect(blobs.list(`${folder}/`))) {
      const content = (await blobs.get(path)) as Buffer;
      text += (content[0] === 0x1f ? gunzipSync(content) : content).toString('latin1');
    }
  }
  return text;
}

/** The store, with `before` called ahead of each change to it. If that throws, the change is not made. */
export function intercepted(store: Store, before: (step: number) => unknown): Store {
  let steps = 0;
  const guard = <Port extends object>(port: Port, ...names: (keyof Port)[]): Port => {
    const guarded = names.map((name) => [
      name,
      async (...args: unknown[]) => {
        await before(steps++);
        return (port[name] as (...args: unknown[]) => unknown)(...args);
      },
    ]);
    return { ...port, ...Object.fromEntries(guarded) };
  };
  return {
    ...store,
    table: guard(store.table, 'write', 'remove'),
    keys: guard(store.keys, 'advance', 'retract', 'clear'),
    blobs: guard(store.blobs, 'put', 'copy', 'remove'),
  };
}

export async function copyOf(store: Store): Promise<Store> {
  const copy = memoryStore();
  for (const pk of allPartitions('s'))
    await copy.table.write((await allOf(store.table.scan(pk))).map((put) => ({ put, over: null })));
  for (const { key, rev, state } of await allOf(scanKeys(store, 's')))
    await copy.keys.advance('s', rev, [[key, null, state]]);
  for (const name of FOLDERS)
    for await (const { path } of store.blobs.list(folder('s', name)))
      await copy.blobs.put(path, (await store.blobs.get(path)) as Buffer);
  return copy;
}

/** Lets `work` make that many changes, and says whether it had more to make. */
export async function killedAfter(store: Store, steps: number, work: (store: Store) => Promise<unknown>) {
  const killed = new Error('killed');
  const dying = intercepted(store, (step) => step >= steps && Promise.reject(killed));
  return work(dying).then(
    () => false,
    (error) => error === killed || Promise.reject(error),
  );
}

export async function replay(
  bench: { store: Store; source: object },
  { rekey = false, allowErased = false, secrets = {} } = {},
) {
  const { sources, redactor } = await resolve({ name: 'test', sources: { s: bench.source } }, secrets);
  return replayArchive(bench.store, { runtime: await loadSource(sources.s, redactor), redactor, rekey, allowErased });
}

/** An API that answers with `api.records`, and a bench for it. */
export async function listBench(records: object[], options: object = {}) {
  const api = { records };
  const origin = await serve((_request, response) => response.end(JSON.stringify(api.records)));
  const source = { type: 'api', request: { url: origin.url }, rate: 'unlimited', retry: NO_RETRIES, ...options };
  const bench = testBench(source);
  const runWith = (next: object[]) => {
    api.records = next;
    return bench.run();
  };
  return Object.assign(bench, { origin, runWith });
}

export const numbered = (count: number, from = 1) =>
  Array.from({ length: count }, (_, i) => ({ id: from + i, note: `note-${from + i}.` }));
