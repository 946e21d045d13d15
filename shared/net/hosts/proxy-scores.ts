// What the fleet knows of a source's proxies, in one row. A worker acts on what it has seen at once, and adds that
// to the row when it gives its proxies back.
//
//   untried ──answers──► working ◄──answers── on trial
//      └──fails──► resting ◄─fails─┘  └─ its rest is over ─► on trial ──fails──► resting, for twice as long

import pLimit from 'p-limit';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { proxyScoresKey } from '../../store/layout.js';
import { isAhead } from '../../store/ports/clock.js';
import { MAX_PROXIES } from './proxy-list.js';

const REST_MS = { first: 1_000, longest: 600_000 };
/** How much the newest request counts. */
const WEIGHT = 0.2;
/** Differences in latency beneath this are noise. */
const QUICK_MS = 50;
/** So that a proxy that did badly still gets the odd request, and can do better. */
const LEAST_SUCCESS = { always: 0.1, afterRest: 0.4 };
const VIEW_MS = 1_000;

export interface Score {
  /** A moving average of the share of its requests that succeeded. */
  success: number;
  /** A moving average of its latency. Absent until it has answered. */
  ms?: number | undefined;
  /** Rests since it last answered. */
  rests: number;
  /** When it last answered, or was last rested. */
  at: number;
}

type Scores = Record<string, Score>;

/** An `unclear` outcome is a failure that may be the origin's. */
export type Outcome = { kind: 'answer'; ms: number } | { kind: 'unclear' | 'failure' };

const UNTRIED: Score = { success: 1, rests: 0, at: 0 };

export function restsUntil({ rests, at }: Score, longestMs = REST_MS.longest): number {
  return rests === 0 ? 0 : at + Math.min(longestMs, REST_MS.first * 2 ** (rests - 1));
}

/** A proxy's share of the requests is in proportion to this. An untried proxy is assumed to be quick. */
export function meritOf({ success, ms = 0, rests }: Score): number {
  return Math.max(rests > 0 ? LEAST_SUCCESS.afterRest : LEAST_SUCCESS.always, success) ** 2 / Math.max(QUICK_MS, ms);
}

function scored(score: Score, outcome: Outcome, at: number): Score {
  const success = Number((score.success * (1 - WEIGHT) + (outcome.kind === 'answer' ? WEIGHT : 0)).toFixed(3));
  if (outcome.kind === 'answer') {
    const ms = Math.round((score.ms ?? outcome.ms) * (1 - WEIGHT) + outcome.ms * WEIGHT);
    if (at < score.at) return { ...score, success, ms };
    return { success: Math.max(success, score.rests > 0 ? LEAST_SUCCESS.afterRest : 0), ms, rests: 0, at };
  }
  if (outcome.kind === 'unclear' || at < score.at) return { ...score, success };
  // Requests that were open together fail together, and earn one rest.
  const isRepeat = score.rests > 0 && at - score.at < REST_MS.first;
  return { ...score, success, rests: score.rests + (isRepeat ? 0 : 1), at };
}

export interface Scoreboard {
  of(id: string): Score;
  record(id: string, outcome: Outcome): void;
  /** Takes in what other workers have found. */
  refresh(): Promise<void>;
  save(): Promise<void>;
}

export function scoreboard(store: RowStore, source: string): Scoreboard {
  const { clock } = store;
  const key = proxyScoresKey(source);
  const inTurn = pLimit(1);
  const unsaved: { id: string; outcome: Outcome; at: number }[] = [];
  let scores: Scores = {};
  let seenAt = -Infinity;

  /** A score from a clock that has since been set back would rest its proxy until that time came. */
  const usable = (score = UNTRIED): Score => (isAhead(score.at, clock.now()) ? UNTRIED : score);

  function withOutcomes(stored: Scores | undefined, outcomes: typeof unsaved): Scores {
    const all = { ...stored };
    for (const { id, outcome, at } of outcomes) all[id] = scored(usable(all[id]), outcome, at);
    return all;
  }

  function see(stored: Scores | undefined): void {
    [scores, seenAt] = [withOutcomes(stored, unsaved), clock.now()];
  }

  return {
    of: (id) => usable(scores[id]),
    record(id, outcome) {
      const at = clock.now();
      unsaved.push({ id, outcome, at });
      scores[id] = scored(usable(scores[id]), outcome, at);
    },
    refresh: () =>
      inTurn(async () => {
        if (Math.abs(clock.now() - seenAt) > VIEW_MS) see((await readRow<Scores>(store, key))?.value);
      }),
    save: () =>
      inTurn(async () => {
        if (unsaved.length === 0) return;
        const outcomes = [...unsaved];
        const stored = await changeRow<Scores>(store, key, (current) => {
          const newestFirst = Object.entries(withOutcomes(current, outcomes)).sort(([, a], [, b]) => b.at - a.at);
          return Object.fromEntries(newestFirst.slice(0, 2 * MAX_PROXIES));
        });
        unsaved.splice(0, outcomes.length);
        see(stored);
      }),
  };
}
