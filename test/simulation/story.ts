// One simulation from start to end: runs and commands under faults, then a calm in which everything must come right.
import { resumeSource } from '../../shared/app/control/controls.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { partition } from '../../shared/store/layout.js';
import type { Fleet } from './fleet/fleet.js';
import { isTold } from './origins/lie.js';
import { audit } from './promises/audit.js';
import { idOf } from './promises/orders.js';
import type { Watched } from './promises/watch.js';
import type { User } from './user.js';
import { Broken, type World } from './world.js';

/** Several times what the five-minute schedule, a lease and the tiers add up to. */
const PATIENCE_MS = 3_600_000;
/** Enough for the smallest budget to get through the largest source. */
const MAX_LAST_RUNS = 60;
const MAX_FIRST_RUNS = 8;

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

  /**
   * Runs until a new walk is whole. A task that an earlier walk left can keep a key alive, so deletions may take two.
   * After a lie a plain run has to do, unless the user accepted the lie.
   */
  async function converge({ origin: { name, history, lie, mayRaise }, runs, output, orders }: Watched) {
    const kind = lie && !lie.wasAccepted ? 'run' : 'full';
    const { deletes, budget } = config.sources[name];
    const truth = history.lasting(Infinity, { unedited: true });
    const oldWalk = runs.head?.walk?.first;
    let [whole, cutOff] = [0, false];
    for (let count = 0; count < MAX_LAST_RUNS; count++) {
      const before = runs.closed.length;
      // A user who sees that the source really has shrunk says so.
      const isDeadEnd = mayRaise?.('start-leads-nowhere', Infinity);
      const found = [...truth].filter((id) => !orders.erasing.has(id)).length;
      const accept = isDeadEnd || 2 * found < (runs.head?.size?.keys ?? 0) || undefined;
      await user.command((store) => requestRun(store, name, { kind, accept }));
      await untilAtRest();
      const summary = runs.closed.slice(before).find((closed) => closed.kind === kind);
      if (summary?.status !== 'complete' && !(budget && summary))
        throw new Broken('every run ends', `with no fault, a run ended as ${JSON.stringify(summary)}`);
      cutOff ||= summary.counts.cutOff > 0;
      if (summary.status !== 'complete' || runs.head?.walk?.first === oldWalk) continue;
      for (const doubt of runs.head?.doubts ?? [])
        throw new Broken('no false alarm', `the doubt ${doubt.kind} has outlived a complete walk.`);
      const gone = [...output.live.keys()].filter((key) => !truth.has(idOf(key)) && !orders.erasing.has(key));
      if (!deletes || cutOff || summary.mode !== 'full' || gone.length === 0) return;
      if (++whole === 2) throw new Broken('nothing lost', `two whole walks did not delete ${gone}.`);
    }
    throw new Broken('every run ends', `run after run of ${name} is partial.`);
  }

  /** A lie that shows only beside an earlier walk gets that walk without faults, which are better spent on the lie. */
  async function planLie(source: Watched) {
    const { origin, runs } = source;
    const { name, lie } = origin;
    if (!lie) return;
    if (lie.begins !== 'at any time') {
      faults.paused = true;
      for (let left = MAX_FIRST_RUNS; left > 0 && !runs.head?.lastFull; left--) {
        const accept = chance.odds(0.2) || undefined;
        await user.command((store) => requestRun(store, name, { kind: 'run', accept }));
        await untilAtRest();
      }
      faults.paused = false;
      // Clocks that are far apart can fail every run.
      if (!runs.head?.lastFull) return;
    }
    const begin = () => {
      if (faults.over) return;
      lie.onBegin?.();
      lie.beganAt = scheduler.now;
      faults.count(lie.name);
      if (chance.odds(0.5)) scheduler.after(chance.span(1_000, 4 * user.longestGapMs), () => endLie(source));
    };
    if (lie.begins === 'between walks' || chance.odds(0.5)) begin();
    else scheduler.after(chance.span(300, user.longestGapMs), begin);
  }

  function endLie({ origin: { name, lie } }: Watched) {
    if (!isTold(lie)) return;
    lie.endedAt = scheduler.now;
    world.trace?.(`${name} is honest again`);
  }

  for (const source of sources) await planLie(source);
  for (const source of sources) {
    const { name, lie, addable } = source.origin;
    // An added page meets the lie alone, with no walk around it.
    if (lie && addable && source.runs.head?.lastFull && chance.odds(0.3)) user.add(source);
    else user.command((store) => requestRun(store, name, { kind: lie ? chance.pick(['run', 'full']) : 'run' }));
  }
  for (let left = chance.between(1, 5); left > 0; left--) {
    await scheduler.sleep(chance.span(300, user.longestGapMs));
    const source = chance.pick(sources);
    for (let patience = chance.pick([0, 100]); source.runs.head?.open && patience > 0; patience--)
      await scheduler.sleep(700);
    const mustStandStill =
      source.origin.lie?.standsStill &&
      (source.runs.head?.open || user.isWaiting() || !source.runs.head?.walk?.settled);
    for (let changes = mustStandStill ? 0 : chance.between(0, 3); changes > 0; changes--) source.origin.change();
    user.act(source);
  }
  await scheduler.sleep(chance.span(3_000, user.longestGapMs));

  faults.over = true;
  world.trace?.('the faults stop');
  while (user.isWaiting()) await scheduler.sleep(1_000);
  for (const { origin, runs } of sources)
    if (runs.head?.paused) await user.command((store) => resumeSource(store, origin.name));
  await untilAtRest();
  for (const source of sources) endLie(source);
  // So that the last walks begin, by any clock, after the last change.
  await scheduler.sleep(2 * world.skewMs + 1);
  for (const source of sources) await converge(source);
  for (const source of sources) await audit(world, source, user.owed(source));
}
