// Counts what a worker uses. Each piece of work for a source opens a tab, which is a running total, and every billed
// call that the work makes is added to it.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Clock } from '../ports/clock.js';

import { gbSeconds } from './units.js';
import { NO_USAGE, type Usage } from './usage.js';

export type Count = (item: keyof Usage, quantity: number) => void;

export interface Meter {
  memoryMb: number;
  /** Adds to the current tab. Usage outside any tab is the stack's own upkeep, and is not counted for a run. */
  count: Count;
  /** Divides usage among the open tabs, for a call that was made for none of them in particular. */
  share: Count;
  onTab<T>(opening: Partial<Usage>, work: () => Promise<T>): Promise<T>;
  /** What is on the current tab. */
  peek(): Usage;
  /** Gives what is on the current tab, and empties the tab. */
  take(): Usage;
}

/** `startUpMs` is the cold start, which goes on the first tab. */
export function createMeter(clock: Pick<Clock, 'now'>, memoryMb: number, startUpMs = 0): Meter {
  const current = new AsyncLocalStorage<Usage>();
  const open = new Set<Usage>();
  let [since, unbilledMs] = [0, startUpMs];

  /** Tabs that are open together share the time, since Lambda bills it once. */
  function accrue(): void {
    const now = clock.now();
    for (const tab of open) tab.lambdaGbSeconds += gbSeconds(Math.max(0, now - since), memoryMb) / open.size;
    since = now;
  }

  function peek(): Usage {
    accrue();
    return { ...NO_USAGE, ...current.getStore() };
  }

  return {
    memoryMb,
    peek,
    count(item, quantity) {
      const tab = current.getStore();
      if (tab) tab[item] += quantity;
    },
    share(item, quantity) {
      for (const tab of open) tab[item] += quantity / open.size;
    },
    async onTab(opening, work) {
      const tab = { ...NO_USAGE, ...opening };
      tab.lambdaGbSeconds += gbSeconds(unbilledMs, memoryMb);
      unbilledMs = 0;
      accrue();
      open.add(tab);
      try {
        return await current.run(tab, work);
      } finally {
        accrue();
        open.delete(tab);
      }
    },
    take() {
      const usage = peek();
      Object.assign(current.getStore() ?? {}, NO_USAGE);
      return usage;
    },
  };
}
