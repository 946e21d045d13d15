// Builds the world that a seed stands for, and runs it to its end.
import { resolveConfig } from '../../shared/config/config.js';
import { AWS_TUNING } from '../../shared/engine/context/tuning.js';
import { type Chance, seeded } from './chance.js';
import { type Faults, planFaults } from './faults.js';
import { lambdaFleet } from './fleet/lambda.js';
import { laptopFleet } from './fleet/laptop.js';
import { memoryBlobs } from './memory/blobs.js';
import { harmStaging } from './memory/harm.js';
import type { Memory } from './memory/ports.js';
import { memoryQueue } from './memory/queue.js';
import { memoryTable } from './memory/table.js';
import { anyOrigin } from './origins/any-origin.js';
import { type Origin, USUAL_FIELDS } from './origins/origin.js';
import { createWire } from './origins/wire.js';
import { type Watch, watchPromises } from './promises/watch.js';
import { createScheduler, EPOCH } from './scheduler.js';
import { tellStory } from './story.js';
import { createUser } from './user.js';
import type { World } from './world.js';

const MAX_STEPS = 400_000;

export interface SeedResult {
  error?: unknown;
  steps: number;
  runs: number;
  rows: number;
  faults: Faults['counts'];
}

function sourcesOf(chance: Chance, origins: Origin[]) {
  const pace = chance.pick([
    { rate: 'unlimited' },
    { rate: '10/s' },
    { rate: '2/s' },
    { rate: '2/s', burst: 1 },
    { rate: '15/m' },
  ]);
  const optionsOf = ({ options, fields = USUAL_FIELDS }: Origin) => ({
    deletes: chance.odds(0.7),
    ...options,
    ...pace,
    ignore: fields.served,
    concurrency: chance.pick([1, 2, 8]),
    retry: {
      network: ['1s'],
      empty: chance.pick([[], ['2s']]),
      server: chance.pick([[], ['0s'], ['2s']]),
      tiers: chance.pick([[], ['3s'], ['5s', '30s']]),
    },
    shards: {
      rows: chance.pick([2, 5, 1000]),
      maxAge: chance.pick(['1s', '5m']),
      compression: chance.odds(0.05) ? 'gzip' : 'none',
    },
    budget: chance.odds(0.12) ? chance.pick([{ requests: chance.between(4, 9) }, { duration: '15s' }]) : undefined,
    backlog: chance.odds(0.1) ? { max: 2 } : undefined,
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(origins.map((origin) => [origin.name, optionsOf(origin)]))));
}

function memoryOf(world: World, watch: Watch, onAws: boolean, poll: () => void): Memory {
  const { chance, scheduler, faults } = world;
  const mayHarm = harmStaging(world);
  const now = () => scheduler.now;
  const usualLag = chance.pick([0, 50, 900]);
  const indexLag = () => (faults.strikes('index stale') ? chance.span(1_000, 40_000) : chance.between(0, usualLag));
  function arrivals(delayMs: number) {
    const due = onAws ? Math.ceil(delayMs / 1000) * 1000 + chance.between(5, 50) : delayMs;
    if (faults.strikes('message lost')) return [];
    if (faults.strikes('message late')) return [due + chance.span(500, 120_000)];
    return faults.strikes('message repeated') ? [due, due + chance.span(1, 30_000)] : [due];
  }
  return {
    table: memoryTable({ now, indexLag: onAws ? indexLag : () => 0, staleMs: onAws ? 1_000 : 0, onWrite: watch.onRow }),
    blobs: memoryBlobs((path, content, old) => {
      watch.onBlob(path, content, old);
      if (content) mayHarm(path);
    }),
    queue: memoryQueue({
      now,
      arrivals,
      choose: (count) => (count > 1 && faults.strikes('message reordered') ? chance.between(1, count - 1) : 0),
      onDue: (ms) => onAws && scheduler.after(ms, poll),
    }),
    deadLetters: memoryQueue({ now }),
    pageSize: chance.pick([2, 1000]),
  };
}

export interface SeedOptions {
  show?: ((line: string) => void) | undefined;
  /** The seed is run only if its plan, which is the first line shown, matches. */
  where?: RegExp | undefined;
  /** See `planFaults`. */
  freeze?: RegExp | undefined;
}

export async function runSeed(seed: number, { show, where, freeze }: SeedOptions): Promise<SeedResult | undefined> {
  const chance = seeded(seed);
  const scheduler = createScheduler(MAX_STEPS);
  const now = () => scheduler.now;
  const trace = show && ((line: string) => show(`${((now() - EPOCH) / 1000).toFixed(3)} ${line}`));
  const onAws = chance.odds(0.93);
  const share = chance.odds(0.03) ? 0 : chance.pick([0.3, 0.5, 0.8]);
  const faults = planFaults(chance, share, (fault) => trace?.(`FAULT ${fault}`), freeze);
  const skewMs = onAws && chance.odds(share / 2) ? chance.pick([20, 2_000, 20_000, 90_000]) : 0;

  const origins = (chance.odds(0.06) ? ['s', 't'] : ['s']).map((name) => anyOrigin({ name, chance, now, skewMs }));
  const sources = sourcesOf(chance, origins);
  const leaseMs = chance.odds(0.25) ? AWS_TUNING.leaseMs : 8_000;
  const lies = origins.flatMap(({ lie }) => lie?.name ?? []);
  const upkeep = lies.length === 0 && chance.odds(0.3) ? chance.pick(['reset', 'rekey', 'erase'] as const) : undefined;
  const plan = JSON.stringify({ onAws, lies, upkeep, skewMs, leaseMs, ...faults.plan, sources });
  if (where && !where.test(plan)) return undefined;
  trace?.(plan);
  const config = await resolveConfig(
    { name: 'simulated', sources },
    { file: 'weir.json', lookup: async () => undefined },
  );

  const world = {
    chance,
    scheduler,
    faults,
    config,
    upkeep,
    origins,
    skewMs,
    leaseMs,
    frozen: new Set(),
    actor: '',
    trace,
  } as World;
  const watch = watchPromises(world);
  world.memory = memoryOf(world, watch, onAws, () => fleet.poll());
  const wire = createWire(world, watch);
  const fleet = onAws ? lambdaFleet(world, wire, share > 0) : laptopFleet(world, wire);
  const user = createUser(world, fleet, onAws ? 40_000 : 6_000);

  let error: unknown;
  const keep = (thrown: unknown) => {
    error ??= thrown;
  };
  process.on('unhandledRejection', keep);
  await scheduler.run(tellStory(world, fleet, user, watch.sources)).catch(keep);
  await new Promise(setImmediate);
  process.off('unhandledRejection', keep);

  const total = (count: (source: Watch['sources'][number]) => number) =>
    watch.sources.reduce((sum, source) => sum + count(source), 0);
  return {
    error,
    steps: scheduler.steps,
    runs: total(({ runs }) => runs.closed.length),
    rows: total(({ output }) => output.rows),
    faults: faults.counts,
  };
}
