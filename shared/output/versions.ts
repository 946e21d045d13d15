// A record's version, which decides between two readings of one key.
import { sortable } from '../base/digest.js';

/** Versions sort as text. The walk comes first, so that a clock that steps back between runs reorders nothing. */
export function versionOf(parts: {
  walk: number;
  at: number;
  replay?: number;
  claim: string;
}): (position: number) => string {
  const stem = `${sortable(parts.walk, 8)}.${sortable(parts.at, 13)}.${sortable(parts.replay ?? 0, 4)}.${parts.claim}.`;
  return (position) => stem + sortable(position, 10);
}

/**
 * A version that is made from stored rows, with no request, is followed by `+` and the version that it stems from. This
 * gives the two parts, of which the first is empty for any other version.
 */
export function splitVersion(version: string): [made: string, origin: string] {
  const at = version.lastIndexOf('+') + 1;
  return [version.slice(0, at), version.slice(at)];
}

/**
 * The response that a version stems from, as text that sorts like versions do, and the number of the replay that made
 * the version.
 */
export function responseOf(version: string): { response: string; replay: number } {
  const [walk, at, replay, claim] = splitVersion(version)[1].split('.');
  return { response: `${walk}.${at}.${claim}`, replay: Number(replay) };
}

/** Whether two versions are those of different records in one reading of one response. */
export function areSiblings(a: string, b: string): boolean {
  return a !== b && a.startsWith(b.slice(0, b.lastIndexOf('.') + 1) || '.');
}
