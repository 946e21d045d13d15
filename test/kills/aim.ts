// Chooses the moment of a kill: a cue that can be seen from outside the process, and then a random delay.

import { on } from 'node:events';
import { existsSync } from 'node:fs';
import type { Server } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Chance } from '../simulation/chance.js';
import { type Phase, pendingIn } from './evidence.js';
import type { Tables } from './tables.js';

/** What each phase should get of the kills. `elsewhere` is aimed at any moment of a run, start-up included. */
const SHARES: Record<Phase, number> = { fetching: 3, sealing: 3, compaction: 2, erasure: 1, loading: 4, elsewhere: 1 };
const MOST_REQUESTS = 60;
const MOST_COMMITS = 3;

/** With a `scale`, runs are longer, and the cues may come as much later. */
export function createAim(chance: Chance, root: string, origin: Server, scale: number, tables?: Tables) {
  /** The longest delay. It follows the machine's speed: it grows with each hit, and shrinks with each miss. */
  const reachMs: Record<Phase, number> = {
    fetching: 5,
    sealing: 20,
    compaction: 20,
    erasure: 20,
    loading: 20,
    elsewhere: 600,
  };

  async function afterRequests(count: number, signal: AbortSignal): Promise<void> {
    let seen = 0;
    for await (const _ of on(origin, 'request', { signal })) if (++seen === count) return;
  }

  /** A commit's folder appears as it begins, and its manifest just before its commit point. */
  async function afterCommits(count: number, sign: '.' | 'manifest.json', signal: AbortSignal): Promise<void> {
    const folders = new Set(pendingIn(root));
    for (const enough = folders.size + count; folders.size < enough; await sleep(1, undefined, { signal }))
      for (const folder of pendingIn(root)) if (existsSync(join(root, 'pending', folder, sign))) folders.add(folder);
  }

  return {
    /** Of these, the phase that is furthest behind its share. */
    neediest: (phases: Phase[], kills: Record<Phase, number>) =>
      phases.reduce((a, b) => ((kills[b] + 1) / SHARES[b] < (kills[a] + 1) / SHARES[a] ? b : a)),

    /** Resolves when it is time to kill, and rejects if the signal comes first. */
    async moment(phase: Phase, signal: AbortSignal, onCue: () => void): Promise<void> {
      const delay = chance.fraction() * reachMs[phase];
      const sign = chance.pick(['.', 'manifest.json'] as const);
      if (phase === 'fetching') await afterRequests(chance.span(1, MOST_REQUESTS * scale), signal);
      else if (phase === 'loading') await tables?.untilWriting(signal);
      else if (phase !== 'elsewhere')
        await afterCommits(phase === 'sealing' ? chance.span(1, MOST_COMMITS * scale) : 1, sign, signal);
      onCue();
      if (delay >= 1) await sleep(delay, undefined, { signal });
    },

    /** `fell` is nothing if the command ended between the cue and the kill. */
    learn(aimed: Phase, fell: Phase | undefined): void {
      const isHit = aimed === 'elsewhere' ? fell !== undefined : fell === aimed;
      reachMs[aimed] *= isHit ? 1.08 : 0.7;
    },
  };
}
