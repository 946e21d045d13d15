// A worker's meter. Work for a source runs on a tab, and all that it uses, however deep in the engine, goes on that.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Clock } from '../ports/clock.js';

import { gbSeconds } from './units.js';
import { NO_USAGE, type Usage } from './usage.js';

export type Count = (item: keyof Usage, quantity: number) => void;

export interface Meter {
  memoryMb: number;
  /** Outside any tab this counts nothing: that is the stack's own upkeep, and no run's. */
  count: Count;
  onTab<T>(opening: Partial<Usage>, work: () => Promise<T>): Promise<T>;
  /** What is on the current tab. */
  peek(): Usage;
  /** The same, leaving the tab empty. */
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
