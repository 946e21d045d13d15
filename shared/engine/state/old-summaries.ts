// Release 0.1.0 stored why a run was not complete only as sentences. They are sorted into today's fields when read.
import { plainReader } from '../../base/doubts/doubt.js';
import type { Walk } from '../../sources/source.js';
import { reportOf } from './reasons.js';
import type { RunSummary, StopKind } from './summary.js';

/** What is stored of a run's walk, for `runs/attempts.ts`. It is no part of the summary that users see. */
export interface WalkNote {
  first: number;
  range?: Walk['range'];
  /** This run completed the walk, with no doubt. */
  proven: boolean;
}

export interface StoredSummary extends Omit<RunSummary, 'doubts'>, Partial<Pick<RunSummary, 'doubts'>> {
  walk?: WalkNote | undefined;
}

const ABOUT_TASKS = /^\d+ tasks? (failed|will be tried again later)\.$/;

function stopKindOf({ status }: StoredSummary, reason: string): StopKind | undefined {
  if (status === 'cancelled' || status === 'refused') return status;
  if (!reason.startsWith('The budget of ')) return undefined;
  return reason.includes('$') ? 'usd' : reason.includes('request') ? 'requests' : 'time';
}

export function readSummary({ walk: _walk, ...stored }: StoredSummary): RunSummary {
  if (stored.doubts) return { ...stored, doubts: stored.doubts };
  const reasons = stored.reasons.filter((reason) => !ABOUT_TASKS.test(reason));
  const [message = ''] = reasons;
  const why = stopKindOf(stored, message);
  const doubts = reasons
    .slice(why ? 1 : 0)
    .map((text) => reportOf({ kind: 'unclassified', facts: { text }, times: 1 }, plainReader(stored.source)));
  return { ...stored, ...(why && { stoppedBy: { why, message } }), doubts };
}
