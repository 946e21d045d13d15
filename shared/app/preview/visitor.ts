// An engine that leaves no trace of a source: its state lies in a folder that is removed afterwards.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UsageError, WeirError } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import type { Config } from '../../config/config.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { LOCAL_TUNING } from '../../engine/context/tuning.js';
import { createEngine } from '../../engine/worker/engine.js';
import { readRows } from '../../output/read-rows.js';
import type { TaskSpec, Walk } from '../../sources/source.js';
import { openEmbedded } from '../../store/backends/embedded/open.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { sharingWith } from './shared-rows.js';
import type { Visitor } from './visit.js';

export async function withVisitor<T>(
  {
    config,
    runtime,
    stored,
  }: { config: Config; runtime: SourceRuntime; stored: (Store & { worker?: Worker }) | undefined },
  use: (visitor: Visitor) => Promise<T>,
): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'weir-preview-'));
  const own = openEmbedded(dir);
  const store = { ...own, table: stored ? sharingWith(stored.table, own.table) : own.table };
  // A lease in the real store must name a worker that the others there can see to be alive.
  const worker = stored?.worker ?? own.worker;
  const engine = createEngine({ store, worker, config, log: () => {}, tuning: LOCAL_TUNING });
  try {
    const walk: Walk = { number: 1, startedAt: own.clock.now(), mode: 'full', errorRate: 0 };
    return await use({ engine, runtime, walk, stored });
  } finally {
    await engine.close();
    own.close();
    await rm(dir, { recursive: true, force: true });
  }
}

/** The tasks that a full run would open with, up to `most`. */
export async function openingTasks(
  { engine, runtime, walk }: Visitor,
  stored: Store | undefined,
  most: number,
): Promise<[TaskSpec, ...TaskSpec[]]> {
  const { name, source } = runtime;
  const tasks: TaskSpec[] = [];
  const rowsOf = (of: string, afterSeq: number): ReturnType<typeof readRows> =>
    readRows(stored ?? engine, of, { afterSeq });
  try {
    for await (const task of source.open(walk, { rowsOf })) if (tasks.push(task) >= most) break;
  } catch (error) {
    throw error instanceof Failure ? new WeirError(engine.config.redactor.text(messageOf(error))) : error;
  }
  const [first, ...rest] = tasks;
  if (first) return [first, ...rest];
  const advice = source.traits.parent === undefined ? 'Give a URL.' : `Run its parent, ${source.traits.parent}, first.`;
  throw new UsageError(`${name} has no first request. ${advice}`);
}
