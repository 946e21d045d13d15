// Virtual time. A step runs one event, and then every promise callback that it set off, before time moves on.
export const EPOCH = Date.UTC(2030, 0, 1, 23, 58);

export interface Scheduler {
  /** The true time, which no worker knows. */
  now: number;
  steps: number;
  after(ms: number, event: () => void): void;
  sleep(ms: number): Promise<void>;
  /** Steps until `story` settles. It rejects as soon as an event throws or `fail` is called. */
  run(story: Promise<void>): Promise<void>;
  fail(error: unknown): void;
}

export function createScheduler(maxSteps: number): Scheduler {
  /** The next is last. */
  const events: { at: number; event: () => void }[] = [];
  let end: { error?: unknown } | undefined;

  const scheduler: Scheduler = {
    now: EPOCH,
    steps: 0,
    after(ms, event) {
      const entry = { at: scheduler.now + Math.max(0, Math.ceil(ms)), event };
      let place = events.length;
      for (; place > 0 && events[place - 1].at <= entry.at; place--) events[place] = events[place - 1];
      events[place] = entry;
    },
    sleep: (ms) => new Promise((resolve) => scheduler.after(ms, resolve)),
    fail(error) {
      end ??= { error };
    },
    run: (story) =>
      new Promise((resolve, reject) => {
        // A story that ended well may be followed by another.
        if (end && !('error' in end)) end = undefined;
        story.then(() => (end ??= {}), scheduler.fail);
        // A tick that a microtask asks for runs only when no microtask is left.
        const settled = Promise.resolve();
        const later = () => process.nextTick(step);
        function step() {
          if (end) return 'error' in end ? reject(end.error) : resolve();
          try {
            const next = events.pop();
            if (!next) throw new Error('Everything waits, and nothing is due.');
            if (++scheduler.steps > maxSteps) throw new Error(`The work has not ended after ${maxSteps} steps.`);
            scheduler.now = next.at;
            next.event();
          } catch (error) {
            scheduler.fail(error);
          }
          settled.then(later);
        }
        settled.then(later);
      }),
  };
  return scheduler;
}
