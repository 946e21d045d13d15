// A worker's one budget of bytes, for open bodies, for records that are not staged yet, and for sealing.
//
// A task holds a share from before its request until its batch has taken its records. When the budget is full, new
// tasks wait, and so do bodies that are arriving. The oldest share is served first, so none starves.
//
// Waiting shares hold bytes themselves, and one body may be larger than the whole budget. So one share at a time may
// overdraw. That right passes on when the share is released, or after a few seconds, in case its holder is slow or is
// waiting for something that another share holds, such as a socket.
import pLimit from 'p-limit';
import { Postponed } from '../../base/failures.js';
import type { BodyRoom } from '../../net/wire/body-room.js';
import type { Clock } from '../../store/ports/clock.js';

/** What a worker that is not a Lambda sizes its budget from. */
export const LOCAL_MEMORY_MB = 400;
/** Node, Weir, and their caches. */
const FIXED_MB = 200;
/** A counted byte is also decoded, parsed and encoded, and each copy lasts until the garbage is collected. */
const COPIES = 6;
const LEAST_BUDGET_MB = 12;
const OVERDRAFT_MS = 5_000;

export interface Share extends BodyRoom {
  release(): void;
}

/** What one batch keeps from its finished tasks. */
export interface Holding {
  set(bytes: number): void;
  /** Whether batches keep more than their part of the budget, and this one more than its part of that. */
  isTooLarge(): boolean;
  release(): void;
}

export interface MemoryBudget {
  /** Once `signal` aborts, the share waits no longer. */
  share(signal: AbortSignal): Share;
  holding(): Holding;
  /** Runs one commit at a time. It never waits for room, but takes it from the bodies that come after it. */
  sealing<T>(commit: () => Promise<T>): Promise<T>;
}

interface Account {
  /** Lower is older. */
  order: number;
  bytes: number;
}

interface Waiter {
  account: Account;
  bytes: number;
  resolve(): void;
}

export function budgetBytes(memoryMb: number): number {
  return Math.floor(Math.max(LEAST_BUDGET_MB, (memoryMb - FIXED_MB) / COPIES)) * 2 ** 20;
}

export function memoryBudget(clock: Clock, limit: number): MemoryBudget {
  /** Batches may keep a third and a commit counts as a third, so that bodies always have the rest. */
  const third = Math.floor(limit / 3);
  const oneCommit = pLimit(1);
  let [used, kept, batches, opened] = [0, 0, 0, 0];
  let line: Waiter[] = [];
  let overdraft: { account: Account; over: AbortController } | undefined;

  function charge(account: Account, bytes: number): void {
    account.bytes += bytes;
    used += bytes;
  }

  const fits = (account: Account, bytes: number): boolean => used + bytes <= limit || overdraft?.account === account;

  function allowOverdraft(account: Account): void {
    const over = new AbortController();
    overdraft = { account, over };
    void clock.sleep(OVERDRAFT_MS, over.signal).then(() => {
      if (over.signal.aborted) return;
      overdraft = undefined;
      serve();
    });
  }

  function serve(): void {
    for (let first = line[0]; first; first = line[0]) {
      if (!fits(first.account, first.bytes)) {
        if (overdraft) return;
        allowOverdraft(first.account);
      }
      line.shift();
      charge(first.account, first.bytes);
      first.resolve();
    }
  }

  function waitInLine(account: Account, bytes: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        line = line.filter((other) => other !== waiter);
        reject(new Postponed(clock.now(), 'the worker is stopping'));
        queueMicrotask(serve);
      };
      const waiter: Waiter = {
        account,
        bytes,
        resolve() {
          signal.removeEventListener('abort', giveUp);
          resolve();
        },
      };
      if (signal.aborted) return giveUp();
      signal.addEventListener('abort', giveUp, { once: true });
      line.splice(line.findLastIndex((other) => other.account.order <= account.order) + 1, 0, waiter);
      serve();
    });
  }

  return {
    share(signal) {
      const account: Account = { order: opened++, bytes: 0 };
      let waitedMs = 0;
      function wait(bytes: number): Promise<void> {
        const began = clock.now();
        return waitInLine(account, bytes, signal).finally(() => {
          waitedMs += Math.max(0, clock.now() - began);
        });
      }
      return {
        waitedMs: () => waitedMs,
        reserve(bytes) {
          const mayPass = bytes === 0 || overdraft?.account === account;
          const isNext = line[0] === undefined || line[0].account.order > account.order;
          if (!(mayPass || isNext) || !fits(account, bytes)) return wait(bytes);
          charge(account, bytes);
          return undefined;
        },
        add: (bytes) => charge(account, bytes),
        release() {
          // A body that failed while it waited is still in line.
          for (const waiter of line) if (waiter.account === account) waiter.resolve();
          line = line.filter((waiter) => waiter.account !== account);
          charge(account, -account.bytes);
          if (overdraft?.account === account) {
            overdraft.over.abort();
            overdraft = undefined;
          }
          serve();
        },
      };
    },
    holding() {
      let own = 0;
      batches++;
      function set(bytes: number): void {
        [used, kept, own] = [used + bytes - own, kept + bytes - own, bytes];
        serve();
      }
      return {
        set,
        isTooLarge: () => kept > third && own > third / batches,
        release() {
          batches--;
          set(0);
        },
      };
    },
    sealing: (commit) =>
      oneCommit(async () => {
        used += third;
        try {
          return await commit();
        } finally {
          used -= third;
          serve();
        }
      }),
  };
}
