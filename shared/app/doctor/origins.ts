// One request to each origin of each source, through the whole request stack: robots.txt, credentials, proxies and the
// host's rate. The response is judged by its status, and no rule or hook reads it.
import { messageOf } from '../../base/errors.js';
import { Postponed, Skipped, Throttled } from '../../base/failures.js';
import type { Config } from '../../config/config.js';
import { AWS_TUNING } from '../../engine/context/tuning.js';
import { taskFetcher } from '../../engine/fetch/fetch-task.js';
import { readHead } from '../../engine/state/head.js';
import { createEngine, type Engine } from '../../engine/worker/engine.js';
import type { TaskSpec, Walk } from '../../sources/source.js';
import { keyId } from '../../store/backends/limits.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey, StoredRow, Table, Write } from '../../store/ports/table.js';
import { sharingWith } from '../preview/shared-rows.js';
import { patientSender, type Visitor } from '../preview/visit.js';
import type { Probe, Verdict } from './probe.js';

/** How long a request waits for a host that is busy. */
const PATIENCE_MS = 10_000;
/** An `ids` source can open with a great many tasks. */
const MOST_TASKS_SEARCHED = 10_000;
const REFUSALS = [401, 403, 407, 451];

/** Keeps what is written, such as a copy of robots.txt, in memory. A run then reads robots.txt for itself. */
function withRowsInMemory(real: Table): Table {
  const rows = new Map<string, StoredRow>();
  function swap(write: Write): boolean {
    const id = keyId('put' in write ? write.put : write.delete);
    if ((rows.get(id)?.rev ?? null) !== write.over) return false;
    if ('put' in write) rows.set(id, write.put);
    else rows.delete(id);
    return true;
  }
  return {
    ...real,
    read: async <T>(keys: readonly RowKey[]) => keys.map((key) => rows.get(keyId(key)) as StoredRow<T> | undefined),
    write: async (writes) => writes.map(swap),
    remove: async (keys) => keys.forEach((key) => void rows.delete(keyId(key))),
  };
}

/** The first task for each origin that a full run would open with. A child source has none without its parent's rows. */
async function firstTasks({ runtime: { source }, walk }: Visitor): Promise<Map<string, TaskSpec>> {
  const tasks = new Map<string, TaskSpec>();
  if (source.traits.hasSideEffects) return tasks;
  let searched = 0;
  for await (const task of source.open(walk, { rowsOf: async function* () {} })) {
    const { origin } = new URL(source.request(task, walk).url);
    if (!tasks.has(origin)) tasks.set(origin, task);
    if (tasks.size >= source.traits.origins.length || ++searched === MOST_TASKS_SEARCHED) break;
  }
  return tasks;
}

async function sendTask(visitor: Visitor, task: TaskSpec): Promise<Verdict | string> {
  const { engine, runtime, walk } = visitor;
  const send = patientSender(visitor, PATIENCE_MS);
  const { response, close } = await (await taskFetcher({ runtime, walk, task, send, clock: engine.clock }))();
  close?.();
  const message = `Its first request got HTTP ${response.status}.`;
  if (response.status < 400) return message;
  if (!REFUSALS.includes(response.status)) return { status: 'warning', message };
  const remedy =
    "Check the source's credentials. If they work on your machine, the host may refuse AWS's addresses: set proxies.";
  return { status: 'failed', message, remedy };
}

/** With no real request to send, any answer shows that the origin can be reached. */
async function reach(visitor: Visitor, origin: string): Promise<string> {
  await patientSender(visitor, PATIENCE_MS)({ url: `${origin}/robots.txt`, method: 'GET', headers: {} });
  return 'It can be reached. The source has no first request there to try.';
}

async function explainRequest(engine: Engine, error: unknown): Promise<Verdict> {
  const message = engine.config.redactor.text(messageOf(error));
  if (error instanceof Throttled) {
    await engine.host(new URL(error.url).host).pacer.hold({ waitMs: error.waitMs, refused: true });
    return { status: 'warning', message: `It asked for a pause (${message}).` };
  }
  if (error instanceof Postponed) return { status: 'warning', message: `Not tried, as the host is busy: ${message}` };
  if (error instanceof Skipped)
    return { status: 'warning', message: `A run would skip its first request: ${message}.` };
  const remedy =
    'Check the URL. The fetcher reaches a private address only with aws.vpc, and from there a public one only through a NAT gateway.';
  return { status: 'failed', message, remedy };
}

async function probesOf(engine: Engine, store: Store, name: string): Promise<Probe[]> {
  if ((await readHead(store, name)).paused) {
    return [
      { subject: name, run: async () => ({ status: 'warning', message: 'Not tried, as the source is paused.' }) },
    ];
  }
  const runtime = await engine.runtime(name);
  const walk: Walk = { number: 1, startedAt: store.clock.now(), mode: 'full', errorRate: 0 };
  const visitor = { engine, runtime, walk, stored: store };
  const tasks = await firstTasks(visitor);
  return runtime.source.traits.origins.map((origin) => {
    const task = tasks.get(origin);
    return {
      subject: `${name} ${engine.config.redactor.text(origin)}`,
      run: () =>
        (task ? sendTask(visitor, task) : reach(visitor, origin)).catch((error) => explainRequest(engine, error)),
    };
  });
}

/** Without retries, a robots.txt that cannot be read is reported at once. */
function withoutRetries(config: Config): Config {
  const sources = Object.entries(config.sources).map(([name, source]) => [
    name,
    { ...source, retry: { ...source.retry, network: [], server: [] } },
  ]);
  return { ...config, sources: Object.fromEntries(sources) };
}

/** The probes can be run until `use` ends. Of the store they change only a host's rate and an OAuth 2 token. */
export async function withOriginProbes<T>(
  store: Store,
  config: Config,
  use: (probes: Probe[]) => Promise<T>,
): Promise<T> {
  const engine = createEngine({
    store: { ...store, table: sharingWith(store.table, withRowsInMemory(store.table)) },
    worker: { id: store.random.token(), isDead: () => false },
    config: withoutRetries(config),
    log: () => {},
    tuning: AWS_TUNING,
  });
  const orFailure = (name: string): Promise<Probe[]> =>
    probesOf(engine, store, name).catch((error: unknown) => {
      const message = config.redactor.text(messageOf(error));
      return [{ subject: name, run: async () => ({ status: 'failed', message }) }];
    });
  try {
    return await use((await Promise.all(Object.keys(config.sources).map(orFailure))).flat());
  } finally {
    await engine.close();
  }
}
