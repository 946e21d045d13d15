// Judges the size of a full walk that read every task, before it may delete anything or move the cursor.
import type { Doubt } from '../../base/doubts/doubt.js';
import type { DeleteOptions } from '../../base/options/source-options.js';
import type { WalkSize } from '../state/head.js';

/** A source of 20 keys that loses 10 has not shrunk enough to say anything. */
const LEAST_SHRINKAGE = 10;

/** The live keys, sorted by whether the walk saw them. A key is `keyless` if it is its record's own fingerprint. */
export interface KeyCounts {
  found: number;
  foundKeyless: number;
  gone: number;
  goneKeyless: number;
}

export interface WalkFacts {
  keys: KeyCounts;
  /** The last size that was taken as normal, if there is one to compare with. */
  usual: WalkSize | undefined;
  /**
   * Live keys when the run began. Counting the run's new keys too would hide a source that has changed all its keys.
   */
  liveBefore: number;
  /** Absent if this walk deletes nothing in any case. */
  deletes: DeleteOptions | undefined;
  /** `health.shrunk`, and no `--accept`. */
  watchesSize: boolean;
  allowDeletes: boolean;
}

/** How many keys the walk would delete. */
export function deletable({ keys, deletes }: WalkFacts): number {
  if (deletes === undefined) return 0;
  return deletes.keylessOnly ? keys.goneKeyless : keys.gone;
}

/** An edit replaces a keyless record by another, so of those only the net loss counts. */
function netLoss(facts: WalkFacts): number {
  const { keys, usual, liveBefore } = facts;
  const fewerKeyless = usual ? usual.keyless - keys.foundKeyless : liveBefore - keys.found;
  return deletable(facts) - keys.goneKeyless + Math.max(0, Math.min(keys.goneKeyless, fewerKeyless));
}

/** The doubt, if that many of the live keys are more than `deletes` allows. */
export function beyondMax({ floor, max }: DeleteOptions, gone: number, live: number): Doubt | undefined {
  return gone <= floor || gone <= max * live ? undefined : { kind: 'too-many-deletes', facts: { gone, of: live, max } };
}

function tooManyDeletes(facts: WalkFacts): Doubt | undefined {
  const { deletes, liveBefore, allowDeletes } = facts;
  return !deletes || allowDeletes ? undefined : beyondMax(deletes, netLoss(facts), liveBefore);
}

export function hasShrunk({ keys: { found }, usual, deletes, watchesSize }: WalkFacts): boolean {
  if (!watchesSize || usual === undefined) return false;
  const lost = usual.keys - found;
  const isAllowed = deletes !== undefined && lost <= deletes.max * usual.keys;
  return found < usual.keys / 2 && lost > LEAST_SHRINKAGE && !isAllowed;
}

/** A shrunk walk that deletes nothing does no harm, so it is complete, and `status` reports it. */
function shrunkWithDeletes(facts: WalkFacts): Doubt | undefined {
  if (!facts.usual || deletable(facts) === 0 || !hasShrunk(facts)) return undefined;
  return { kind: 'shrunk', facts: { found: facts.keys.found, usual: facts.usual.keys } };
}

/** Only the first doubt is reported, so a check whose remedy also clears another's doubt comes before that one. */
const WALK_CHECKS: ((facts: WalkFacts) => Doubt | undefined)[] = [tooManyDeletes, shrunkWithDeletes];

export function doubtAboutWalk(facts: WalkFacts): Doubt | undefined {
  return WALK_CHECKS.map((check) => check(facts)).find((doubt) => doubt !== undefined);
}
