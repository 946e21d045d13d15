// What a user does while the faults last, and what must hold once they have stopped.
import { cancelRun, pauseSource, resumeSource } from '../../shared/engine/controls.js';
import { requestRetry } from '../../shared/engine/failed-tasks.js';
import { addUrls, firstParcel } from '../../shared/engine/inbox.js';
import { fireSchedule, requestRun } from '../../shared/engine/run-requests.js';
import { UsageError } from '../../shared/errors.js';
import { folder, partition } from '../../shared/layout.js';
import { listShards } from '../../shared/output/shard-index.js';
import type { Store } from '../../shared/ports/store.js';
import type { Fleet } from './fleet/fleet.js';
import { expectInjected, startProcess } from './fleet/process.js';
import type { Watched } from './promises/watch.js';
import { Broken, type World } from './world.js';

/** Several times what the five-minute schedule, a lease and the tiers add up to. */
const PATIENCE_MS = 3_600_000;
/** Enough for the smallest budget to get through the largest source. */
const MAX_LAST_RUNS = 60;

export async function tellStory(world: World, fleet: Fleet, sources: Watched[], longestGapMs: number): Promise<void> {
  const { chance, scheduler, faults, memory, config } = world;
  const accepted = new Map<string, Watched>();
  const cancelled = new Set<Watched>();
  let [commands, running] = [0, 0];

  /** A command is a process like any other, so it may crash or freeze. */
  function command(act: (store: Store) => Promise<unknown>): Promise<void> {
    const process = startProcess(world, `c${++commands}`);
    running++;
    return new Promise<void>((resolve) => {
      process.onDeath = resolve;
      act(process.store)
        .catch((error) => error instanceof UsageError || expectInjected(world, error))
        .then(() => resolve());
    }).then(() => void running--);
  }

  function act(source: Watched) {
    const { name, addable } = source.origin;
    const run = (store: Store) => requestRun(store, name, { kind: chance.pick(['run', 'run', 'full']) });
    const scheduledAt = scheduler.now;
    const schedule = (store: Store) => fireSchedule(store, name, scheduledAt);
    const add = async (store: Store) => {
      if (!addable) return run(store);
      const url = addable();
      await addUrls(store, name, [url], { named: true, priority: chance.pick([undefined, 'high', 'low']) });
      accepted.set(url, source);
    };
    const pause = async (store: Store) => {
      await pauseSource(store, name);
      await store.clock.sleep(chance.span(100, longestGapMs));
      await resumeSource(store, name);
    };
    const cancel = (store: Store) => {
      cancelled.add(source);
      return cancelRun(store, name);
    };
    const chosen = chance.pick([
      run,
      run,
      run,
      schedule,
      add,
      add,
      pause,
      cancel,
      (store) => requestRetry(store, name),
    ]);
    command(chosen);
    if (chosen === schedule) scheduler.after(chance.span(1, longestGapMs), () => faults.over || command(schedule));
  }

  /** What a spent budget left waits for the next run. */
  const isAtRest = ({ origin, runs: { head }, tasks }: Watched) =>
    !head?.open &&
    memory.table.scan(partition(origin.name, 'inbox'), { prefix: 'added' }).length === 0 &&
    (head?.walk?.unfinished || ![...tasks.unfinished.values()].some(({ state }) => state === 'waiting'));

  async function untilAtRest() {
    const began = scheduler.now;
    while (!fleet.isSettled() || running > 0 || !sources.every(isAtRest)) {
      if (scheduler.now - began > PATIENCE_MS) {
        const stuck = sources.find((source) => !isAtRest(source));
        throw new Broken('every run ends', `an hour after the last fault: ${JSON.stringify(stuck?.runs.head)}`);
      }
      await scheduler.sleep(500 + (scheduler.now - began) / 20);
    }
  }

  /** Tasks that an earlier walk left can keep a key alive for one walk more, so that many walks are allowed. */
  async function converge({ origin: { name, history }, runs, output }: Watched) {
    const truth = history.lasting(Infinity, { unedited: true });
    const gone = () => [...output.live.keys()].filter((key) => !truth.has(key));
    const first = runs.closed.length;
    const { deletes, budget } = config.sources[name];
    for (let [count, whole] = [0, 0]; count < (budget ? MAX_LAST_RUNS : 2); count++) {
      const continued = runs.head?.walk?.unfinished;
      const [walk, began] = [runs.head?.walk?.first, runs.closed.length];
      await command((store) => requestRun(store, name, { kind: 'full' }));
      await untilAtRest();
      const summary = runs.closed.slice(began).find(({ kind }) => kind === 'full');
      if (!summary) throw new Broken('every run ends', `a run of ${name} was asked for, and none closed.`);
      if (summary.status !== 'complete' && !budget)
        throw new Broken('every run ends', `with no fault, a run is ${summary.status}: ${summary.reasons}`);
      if (summary.status !== 'complete' || (continued && walk === firstWalk.get(name))) continue;
      if (!deletes || gone().length === 0 || runs.closed.slice(first).some(({ counts }) => counts.cutOff)) return;
      if (++whole === 2) throw new Broken('nothing lost', `two whole walks did not delete ${gone()}.`);
    }
    throw new Broken('every run ends', `run after run of ${name} is partial.`);
  }

  async function audit(source: Watched, store: Store) {
    const { origin, output, tasks } = source;
    const { name } = origin;
    const lost = (what: string) => new Broken('nothing lost', `in the end, ${what}.`);
    for (const { url, state } of tasks.unfinished.values()) throw lost(`the task for ${url} is ${state}`);
    for (const [url, to] of accepted)
      if (to === source && !cancelled.has(source) && !tasks.ended.has(url))
        throw lost(`the added ${url} was not fetched`);
    for (const { path } of memory.blobs.list(folder(name, 'staging'))) throw lost(`${path} is not sealed`);
    if (await firstParcel(store, name)) throw lost('the inbox is not empty');
    if (output.early.size > 0) throw lost(`row ${output.rows + 1} is missing`);
    let indexed = 0;
    for await (const { path, rows } of listShards(store, name)) {
      if (!memory.blobs.get(path)) throw lost(`${path} is in the index only`);
      indexed += rows;
    }
    if (indexed !== output.rows) throw lost(`the index has ${indexed} rows, and data/ has ${output.rows}`);
  }

  for (const { origin } of sources) command((store) => requestRun(store, origin.name, { kind: 'run' }));
  for (let left = chance.between(1, 5); left > 0; left--) {
    await scheduler.sleep(chance.span(300, longestGapMs));
    const source = chance.pick(sources);
    if (chance.odds(0.5))
      for (let waits = 0; source.runs.head?.open && waits < 100; waits++) await scheduler.sleep(700);
    for (let changes = chance.between(0, 3); changes > 0; changes--) source.origin.change();
    act(source);
  }
  await scheduler.sleep(chance.span(3_000, longestGapMs));

  faults.over = true;
  world.trace?.('the faults stop');
  while (running > 0) await scheduler.sleep(1_000);
  for (const { origin, runs } of sources)
    if (runs.head?.paused) await command((store) => resumeSource(store, origin.name));
  await untilAtRest();
  const firstWalk = new Map(sources.map(({ origin, runs }) => [origin.name, runs.head?.walk?.first]));
  // So that the last walks begin, by any clock, after the last change.
  await scheduler.sleep(2 * world.skewMs + 1);
  for (const source of sources) await converge(source);
  for (const source of sources) await audit(source, startProcess(world, 'audit').store);
}
