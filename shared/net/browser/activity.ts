// Keeps track of a page's requests, to tell when it is quiet and how much time it has taken by itself.

import type { PageRequest } from './renderer.js';

/** A page that asks again for what it has been given this often is polling, and is not waited for. */
const MOST_ANSWERS = 2;
const TIME_OR_RANDOM = /\b\d{10}(\d{3})?\b|\b0\.\d{9,}/g;
const HOUR_MS = 3_600_000;

/** Equal for the repeats of a request. It leaves out the present time and random fractions, which only defeat caches. */
export function repeatKeyOf({ method, url, body = '' }: Pick<PageRequest, 'method' | 'url' | 'body'>): string {
  const isNow = (digits: string): boolean => Math.abs(Number(digits.padEnd(13, '0')) - Date.now()) < HOUR_MS;
  return `${method} ${url} ${body}`.replace(TIME_OR_RANDOM, (number) =>
    number.startsWith('0.') || isNow(number) ? '' : number,
  );
}

export interface Activity {
  /** Notes a request, and gives the function to call when it has been answered. */
  begin(key: string): () => void;
  /** Notes a request that the page has made, and that may not have arrived yet. */
  expect(key: string): void;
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
  const answers = new Map<string, number>();
  const isPoll = (key: string): boolean => (answers.get(key) ?? 0) >= MOST_ANSWERS;
  let [open, lastAt, ownMs] = [0, performance.now(), 0];
  let idleSince = lastAt;
  let waiting: (() => void)[] = [];

  return {
    begin(key) {
      if (isPoll(key)) return () => {};
      lastAt = performance.now();
      if (open++ === 0) ownMs += lastAt - idleSince;
      return () => {
        answers.set(key, (answers.get(key) ?? 0) + 1);
        lastAt = performance.now();
        if (--open > 0) return;
        idleSince = lastAt;
        for (const resolve of waiting) resolve();
        waiting = [];
      };
    },
    expect(key) {
      if (!isPoll(key)) lastAt = performance.now();
    },
    isBusy: () => open > 0,
    lastAt: () => lastAt,
    idle: () => (open === 0 ? Promise.resolve() : new Promise((resolve) => waiting.push(resolve))),
    ownMs: () => ownMs + (open === 0 ? performance.now() - idleSince : 0),
    forgetRepeats: () => answers.clear(),
  };
}
