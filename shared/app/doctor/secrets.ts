import { formatRef, type SecretLookup, type SecretRef } from '../../base/secrets/references.js';
import type { Probe, Verdict } from './probe.js';

/** Reads each secret, and says nothing of its value. `envRemedy` says how to supply a missing `${env:}` value. */
export function secretProbes(refs: readonly SecretRef[], lookup: SecretLookup, envRemedy: string): Probe[] {
  const remedies = {
    env: envRemedy,
    ssm: 'Put it in Parameter Store, in the account and region that Weir uses.',
    secret: 'Put it in Secrets Manager, in the account and region that Weir uses.',
  };
  async function read(ref: SecretRef): Promise<Verdict | string> {
    const value = await lookup(ref);
    if (value) return 'It can be read.';
    return { status: 'failed', message: value === '' ? 'It is empty.' : 'It is not set.', remedy: remedies[ref.kind] };
  }
  return refs.map((ref) => ({ subject: formatRef(ref), run: () => read(ref) }));
}
