// One process: its clock, and its line to the store. A dead one is never answered again, and a frozen one not yet.
import { StagingLost } from '../../../shared/output/receipts.js';
import type { Clock } from '../../../shared/store/ports/clock.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { type CallFault, Injected } from '../faults.js';
import { type Line, memoryPorts } from '../memory/ports.js';
import type { World } from '../world.js';

export interface Process {
  id: string;
  store: Store;
  dead: boolean;
  /** Runs `event` after `ms`, or once the process has thawed, or never. */
  after(ms: number, event: () => void): void;
  /** Does what a fault does to the process as a whole. */
  suffer(fault: CallFault): void;
  onStop?: () => void;
  onDeath?: () => void;
}

function clockOf({ scheduler, chance, faults, skewMs, leaseMs }: World, after: Process['after']): Clock {
  const offset = chance.pick([-0.5, chance.fraction() - 0.5, 0.5]) * skewMs;
  if (offset !== 0) faults.count('clock skewed');
  // Workers that disagree by most of a lease take lanes from each other, and tasks fail. So that is a fault, and stops.
  const passes = skewMs > leaseMs / 2;
  return {
    now: () => scheduler.now + (passes && faults.over ? 0 : Math.trunc(offset)),
    sleep: (ms, signal) =>
      new Promise((resolve) => {
        if (signal?.aborted) return resolve();
        const wake = () => {
          signal?.removeEventListener('abort', wake);
          resolve();
        };
        signal?.addEventListener('abort', wake);
        after(Math.max(1, ms), wake);
      }),
  };
}

function lineOf(world: World, self: Process): Line {
  const { chance, faults, scheduler } = world;
  const slowest = chance.pick([8, 30, 100]);

  return (verb, subject, items, effect) =>
    new Promise((resolve, reject) => {
      if (items.length === 0) return resolve([]);
      const apply = (some: typeof items) => {
        world.actor = self.id;
        world.trace?.(`${self.id} ${verb} ${subject}${some.length > 1 ? ` (${some.length})` : ''}`);
        return some.map((item) => effect(item));
      };
      const applyPart = () => apply(items.filter(() => chance.odds(0.5)));
      const answer = (results: ReturnType<typeof apply>, ms = 0) => self.after(ms, () => resolve(results));
      const pause = () => chance.span(100, 20_000);

      self.after(chance.between(1, slowest), () => {
        const fault = faults.forCall(verb, subject, items.length);
        if (fault === undefined) {
          if (items.length === 1 || chance.odds(0.7)) return resolve(apply(items));
          const cut = chance.between(1, items.length - 1);
          const first = apply(items.slice(0, cut));
          return self.after(chance.between(1, 3 * slowest), () => resolve([...first, ...apply(items.slice(cut))]));
        }
        self.suffer(fault);
        switch (fault) {
          case 'crash before a call':
            return;
          case 'crash after a call':
            return chance.odds(0.7) ? apply(items) : applyPart();
          case 'call throttled':
            return reject(new Injected(fault));
          case 'reply lost':
            apply(items);
            return reject(new Injected(fault));
          case 'batch failed in part':
            applyPart();
            return reject(new Injected(fault));
          case 'reply lost and call resent':
            apply(items);
            return self.after(pause(), () => resolve(apply(items)));
          case 'call stalled':
            // The call is on its way, and lands even if its process does not live to hear of it.
            return chance.odds(0.5)
              ? answer(apply(items), pause())
              : scheduler.after(pause(), () => answer(apply(items)));
          case 'worker frozen':
            return chance.odds(0.5) ? answer(apply(items)) : self.after(0, () => resolve(apply(items)));
          case 'worker told to stop':
            return resolve(apply(items));
        }
      });
    });
}

export function startProcess(world: World, id: string): Process {
  const { scheduler, chance } = world;
  let held: (() => void)[] | undefined;

  /** It wakes while others are at work, in this run or a later one, since that is when it can do harm. */
  function freeze() {
    if (held) return;
    const events: (() => void)[] = [];
    held = events;
    const notBefore = scheduler.now + world.leaseMs * chance.pick([0.3, 1, 1]);
    let moves = chance.span(1, 60);
    const thaw = () => {
      if (!world.frozen.delete(onMove)) return;
      held = undefined;
      for (const event of events) self.after(0, event);
    };
    const onMove = () => scheduler.now >= notBefore && --moves <= 0 && thaw();
    world.frozen.add(onMove);
    scheduler.after(world.leaseMs * chance.between(2, 5), thaw);
  }

  const self = {
    id,
    dead: false,
    after(ms, event) {
      scheduler.after(ms, () => {
        if (self.dead) return;
        if (held) held.push(event);
        else event();
      });
    },
    suffer(fault) {
      world.trace?.(`${id} suffers it`);
      if (fault === 'worker frozen') freeze();
      if (fault === 'worker told to stop') self.onStop?.();
      if (!fault.startsWith('crash')) return;
      self.dead = true;
      self.onDeath?.();
    },
  } as Process;

  let tokens = 0;
  const prefix = `${chance.between(100, 999)}${id}-`;
  const random = { fraction: chance.fraction, token: () => prefix + tokens++ };
  self.store = memoryPorts(world.memory, lineOf(world, self), clockOf(world, self.after), random);
  return self;
}

/** The engine may pass on a port's error, or say that a staged object was lost. Any other is a bug. */
export function expectInjected({ scheduler }: World, error: unknown): void {
  const errors = error instanceof AggregateError ? error.errors : [error];
  for (const one of errors) if (!(one instanceof Injected || one instanceof StagingLost)) scheduler.fail(one);
}
