/**
 * Something that the user can put right, so it is shown without a stack. The command exits 1.
 *
 * @example
 * ```ts
 * import { openWeir, WeirError } from '@weir-data/weir';
 *
 * await openWeir().catch((error) => {
 *   if (!(error instanceof WeirError)) throw error;
 *   console.error(error.message);
 * });
 * ```
 */
export class WeirError extends Error {}

/**
 * Bad usage or config. The command exits 2.
 *
 * @example
 * ```ts
 * import { openWeir, UsageError } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * await weir.run('no-such-source').catch((error) => {
 *   process.exitCode = error instanceof UsageError ? 2 : 1;
 * });
 * ```
 */
export class UsageError extends WeirError {}

/** A backfill was asked of a source that has no cursor. */
export class NoCursorToBackfill extends UsageError {
  constructor(readonly source: string) {
    super(`\`from\` and \`to\` need a source with a cursor, and ${source} has none.`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
