import { distance } from 'fastest-levenshtein';

const LONGEST_NAME = 100;
/** A longer list would bury the message. */
const MOST_LISTED = 8;

const fold = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

const letters = (name: string): string => [...name].sort().join('');

function gap(typed: string, name: string): number {
  const edits = distance(typed, name);
  // Two swapped letters count as one typo, although their edit distance is two.
  return edits === 2 && letters(typed) === letters(name) ? 1 : edits;
}

function closest<Name extends string>(typed: string, names: readonly Name[]): { name: Name; gap: number } | undefined {
  const folded = fold(typed.slice(0, LONGEST_NAME));
  return names.map((name) => ({ name, gap: gap(folded, fold(name)) })).sort((a, b) => a.gap - b.gap)[0];
}

/** The name that `typed` is probably a typo of, if there is one. */
export function nearest<Name extends string>(typed: string, names: readonly Name[]): Name | undefined {
  const best = closest(typed, names);
  return best && best.gap <= Math.max(1, Math.floor(typed.length / 3)) ? best.name : undefined;
}

/** Ends a message about an unknown name with the likely intended name, or else with the closest, and the rest if they are few. */
export function suggest(typed: string, names: readonly string[]): string {
  const folded = fold(typed);
  const guess =
    nearest(typed, names) ??
    names.find((name) => Math.min(folded.length, name.length) >= 3 && fold(name).includes(folded)) ??
    names.find((name) => name.length >= 3 && folded.includes(fold(name)));
  if (guess) return `did you mean "${guess}"?`;
  const first = closest(typed, names)?.name;
  if (names.length > MOST_LISTED) return `the nearest is "${first}"`;
  return first ? `choose from ${[first, ...names.filter((name) => name !== first)].join(', ')}` : 'there are none';
}
