// One simulation from start to end: runs and commands under faults, then a calm in which everything must come right.
import { resumeSource } from '../../shared/engine/control/controls.js';
import { requestRun } from '../../shared/engine/control/run-requests.js';
import { partition } from '../../shared/ports/layout.js';
import type { Fleet } from './fleet/fleet.js';
import { audit } from './promises/audit.js';
import { idOf } from './promises/orders.js';
import type { Watched } from './promises/watch.js';
import type { User } from './user.js';
import { Broken, type World } from './world.js';

/** Several times what the five-minute schedule, a lease and the tiers add up to. */
const PATIENCE_MS = 3_600_000;
/** Enough for the smallest budget to get through the largest source. */
const MAX_LAST_RUNS = 60;

export async function tellStory(world: World, fleet: Fleet, user: User, sources: Watched[]): Promise<void> {
  const { chance, scheduler, faults, memory, config } = world;

  /** What a spent budget left waits for the next run. */
  const isAtRest = ({ origin, runs: { head }, tasks }: Watched) =>
    !head?.open &&
    memory.table.scan(partition(origin.name, 'inbox'), { prefix: 'added' }).length === 0 &&
    (head?.walk?.unfinished || ![...tasks.unfinished.values()].some(({ state }) => state === 'waiting'));

  async function untilAtRest() {
    const began = scheduler.now;
    while (!fleet.isSettled() || user.isWaiting() || !sources.every(isAtRest)) {
      if (scheduler.now - began > PATIENCE_MS) {
        const stuck = sources.find((source) => !isAtRest(source));
        throw new Broken('every run ends', `an hour after the last fault: ${JSON.stringify(stuck?.runs.head)}`);
      }
      await scheduler.sleep(500 + (scheduler.now - began) / 20);
    }
  }

  /** Runs until a new walk is whole. A task that an earlier walk left can keep a key alive, so deletions may take two. */
  async function converge({ origin: { name, history }, runs, output, orders }: Watched) {
    const { deletes, budget } = config.sources[name];
    const truth = history.lasting(Infinity, { unedited: true });
    const oldWalk = runs.head?.walk?.first;
    let [whole, cutOff] = [0, false];
    for (let count = 0; count < MAX_LAST_RUNS; count++) {
      const before = runs.closed.length;
      // A user who sees that the source really has shrunk says so.
      const found = [...truth].filter((id) => !orders.erasing.has(id)).length;
      const accept = 2 * found < (runs.head?.size?.keys ?? 0) || undefined;
      await user.command((store) => requestRun(store, name, { kind: 'full', accept }));
      await untilAtRest();
      const summary = runs.closed.slice(before).find(({ kind }) => kind === 'full');
      if (summary?.status !== 'complete' && !(budget && summary))
        throw new Broken('every run ends', `with no fault, a run ended as ${JSON.stringify(summary)}`);
      cutOff ||= summary.counts.cutOff > 0;
      if (summary.status !== 'complete' || runs.head?.walk?.first === oldWalk) continue;
      const gone = [...output.live.keys()].filter((key) => !truth.has(idOf(key)) && !orders.erasing.has(key));
      if (!deletes || cutOff || gone.length === 0) return;
      if (++whole === 2) throw new Broken('nothing lost', `two whole walks did not delete ${gone}.`);
    }
    throw new Broken('every run ends', `run after run of ${name} is partial.`);
  }

  for (const { origin } of sources) user.command((store) => requestRun(store, origin.name, { kind: 'run' }));
  for (let left = chance.between(1, 5); left > 0; left--) {
    await scheduler.sleep(chance.span(300, user.longestGapMs));
    const source = chance.pick(sources);
    for (let patience = chance.pick([0, 100]); source.runs.head?.open && patience > 0; patience--)
      await scheduler.sleep(700);
    for (let changes = chance.between(0, 3); changes > 0; changes--) source.origin.change();
    user.act(source);
  }
  await scheduler.sleep(chance.span(3_000, user.longestGapMs));

  faults.over = true;
  world.trace?.('the faults stop');
  while (user.isWaiting()) await scheduler.sleep(1_000);
  for (const { origin, runs } of sources)
    if (runs.head?.paused) await user.command((store) => resumeSource(store, origin.name));
  await untilAtRest();
  // So that the last walks begin, by any clock, after the last change.
  await scheduler.sleep(2 * world.skewMs + 1);
  for (const source of sources) await converge(source);
  for (const source of sources) await audit(world, source, user.owed(source));
}
