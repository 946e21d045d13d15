// No false alarm: a run has only the doubts that its origin gave cause for while the walk went on.
import type { DoubtKind } from '../../../shared/base/doubts/doubt.js';
import type { RunSummary } from '../../../shared/engine/state/summary.js';
import type { Origin } from '../origins/origin.js';
import { Broken } from '../world.js';
import type { WalkTimes } from './output.js';

const ENDED_BY_ACCEPT: DoubtKind[] = ['shrunk', 'start-leads-nowhere', 'repeated-text'];

export function expectCause({ id, doubts }: RunSummary, { lie, mayRaise }: Origin, walk: WalkTimes, skewMs: number) {
  const since = walk.startedAt - skewMs;
  const wasLying = lie?.beganAt !== undefined && (lie.endedAt ?? Infinity) >= since;
  for (const { kind, message } of doubts) {
    if (walk.accepts && ENDED_BY_ACCEPT.includes(kind))
      throw new Broken('no false alarm', `the run ${id} has the doubt ${kind}, although its walk was to accept that.`);
    if ((wasLying && lie.doubts.includes(kind)) || mayRaise?.(kind, since)) continue;
    throw new Broken('no false alarm', `the run ${id} has the doubt ${kind}: ${message}`);
  }
}
