import { UsageError } from '../../shared/base/errors.js';
import { formatRef } from '../../shared/base/secrets/references.js';
import { resolveConfig } from '../../shared/config/config.js';

export const SITE = { type: 'site', start: ['http://127.0.0.1:1/'] };
export const API = { type: 'api', request: { url: 'http://127.0.0.1:1/' } };

/** `secrets` is keyed by reference, as in `${env:TOKEN}`. */
export const resolve = (raw: unknown, secrets: Record<string, string> = {}, only?: string[]) =>
  resolveConfig(raw, { file: 'weir.yaml', lookup: async (ref) => secrets[formatRef(ref)], only });

/** The message of the UsageError that the promise must end in. */
export async function refusal(promise: Promise<unknown>): Promise<string> {
  const error = await promise.then(
    () => new Error('nothing was refused'),
    (thrown) => thrown,
  );
  if (error instanceof UsageError) return error.message;
  throw error;
}
