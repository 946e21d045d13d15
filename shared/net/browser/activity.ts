// Keeps track of a page's requests, to tell when it is quiet and how much time it has taken by itself.

/** A page that asks for the same thing more often than this is polling, and is not waited for. */
const MOST_REPEATS = 2;
/** The times and random numbers that keep a poll out of caches. */
const CACHE_BUSTER = /\b1\d{9}(\d{3})?\b|\b0\.\d{6,}/g;

export interface Activity {
  /** Notes a request, and gives the function to call when it has been answered. */
  begin(name: string): () => void;
  /** Notes a request that the page has made, and that may not have arrived yet. */
  expect(name: string): void;
  /** Polls do not count as busy. */
  isBusy(): boolean;
  /** When a request last began or ended, by `performance.now()`. */
  lastAt(): number;
  /** Resolves when the page is not busy. */
  idle(): Promise<void>;
  /** A clock that stands still while the page is busy, since the wait for a host's rate is not the page's fault. */
  ownMs(): number;
  /** After a scroll or a click, the same request may bring something new. */
  forgetRepeats(): void;
}

export function trackActivity(): Activity {
  const repeats = new Map<string, number>();
  let [open, lastAt, ownMs] = [0, performance.now(), 0];
  let idleSince = lastAt;
  let waiting: (() => void)[] = [];

  return {
    begin(name) {
      const key = name.replace(CACHE_BUSTER, '');
      const times = (repeats.get(key) ?? 0) + 1;
      repeats.set(key, times);
      if (times > MOST_REPEATS) return () => {};
      lastAt = performance.now();
      if (open++ === 0) ownMs += lastAt - idleSince;
      return () => {
        lastAt = performance.now();
        if (--open > 0) return;
        idleSince = lastAt;
        for (const resolve of waiting) resolve();
        waiting = [];
      };
    },
    expect(name) {
      if ((repeats.get(name.replace(CACHE_BUSTER, '')) ?? 0) < MOST_REPEATS) lastAt = performance.now();
    },
    isBusy: () => open > 0,
    lastAt: () => lastAt,
    idle: () => (open === 0 ? Promise.resolve() : new Promise((resolve) => waiting.push(resolve))),
    ownMs: () => ownMs + (open === 0 ? performance.now() - idleSince : 0),
    forgetRepeats: () => repeats.clear(),
  };
}
