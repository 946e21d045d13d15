/** Something that the user can put right, so it is shown without a stack. The command exits 1. */
export class WeirError extends Error {}

/** Bad usage or config. The command exits 2. */
export class UsageError extends WeirError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
