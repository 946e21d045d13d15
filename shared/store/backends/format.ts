import { WeirError } from '../../base/errors.js';

/** Raise it with any change to stored state that an earlier release would misread. */
export const STORE_FORMAT = 2;

export function checkFormat(found: number, where: string): void {
  if (found <= STORE_FORMAT) return;
  throw new WeirError(
    `${where} was written by a newer version of Weir (store format ${found}; this version reads up to ` +
      `${STORE_FORMAT}). Upgrade Weir to use it.`,
  );
}
