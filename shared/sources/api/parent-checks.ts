// Judges a child's walk by its parents, and says how often it asks for them all.
import type { Doubt } from '../../base/doubts/doubt.js';
import type { Walk } from '../source.js';
import type { ApiOptions } from './schema.js';

const DEFAULT_RECONCILE_MS = 7 * 86_400_000;
/** The few parents that an incremental walk asks for may all have been deleted since they were read. */
const FEWEST_TO_JUDGE = 5;

/** How old the last full walk may be before the next one is full. */
export function reconcileMsOf({ parent, incremental, refresh, reconcile }: ApiOptions): number | undefined {
  if (parent === undefined || incremental) return reconcile ?? incremental?.reconcile;
  if (refresh === 'always') return 0;
  return Math.min(reconcile ?? DEFAULT_RECONCILE_MS, typeof refresh === 'number' ? refresh : Number.POSITIVE_INFINITY);
}

export function parentsSkipped({ incremental }: ApiOptions, { mode, parent }: Walk, asked: number): number {
  return parent && mode === 'incremental' && !incremental ? Math.max(0, parent.keys - asked) : 0;
}

export function doubtAboutParents(
  { parent }: ApiOptions,
  walk: Walk,
  { asked, anyFound }: { asked: number; anyFound: boolean },
): Doubt | undefined {
  if (parent === undefined) return undefined;
  if (walk.parent?.isComplete === false) return { kind: 'parent-incomplete', facts: { parent } };
  const isTelling = asked >= (walk.mode === 'full' ? 1 : FEWEST_TO_JUDGE);
  return isTelling && !anyFound ? { kind: 'parents-not-found', facts: { asked } } : undefined;
}
