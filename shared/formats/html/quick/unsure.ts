/** Thrown where the quick parser cannot be sure of the standard's tree. It is made once, since a stack trace is slow to build. */
export const UNSURE = new Error('This page needs the full parser.');

export function unsure(): never {
  throw UNSURE;
}
