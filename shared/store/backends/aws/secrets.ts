import pLimit from 'p-limit';
import { formatRef, type SecretLookup, type SecretRef } from '../../../base/secrets/references.js';
import { type Connection, clientConfig } from './calls.js';
import { explainFault, nameOf } from './faults.js';

export interface SecretsOptions extends Connection {
  /** With it, `${env:X}` is the SSM parameter `<envPrefix>/X`. Without it, it is this process's variable. */
  envPrefix?: string | undefined;
}

/** How long a rotated secret can go unnoticed. SSM allows an account only 40 reads a second. */
export const SECRET_CACHE_MS = 5 * 60_000;

/** A config with many secrets would pass that limit if it read them all at once. */
const READS_AT_ONCE = 2;

const NOT_FOUND = /^(ParameterNotFound|ParameterVersionNotFound|ResourceNotFoundException)$/;

// Most configs need neither client, so each is loaded on first use. Lookups are too rare to keep a socket open for.
async function readParameter(Name: string, connection: Connection): Promise<string | undefined> {
  const { SSMClient, GetParameterCommand } = await import('@aws-sdk/client-ssm');
  const client = new SSMClient(clientConfig(connection));
  const command = new GetParameterCommand({ Name, WithDecryption: true });
  return (await client.send(command).finally(() => client.destroy())).Parameter?.Value;
}

async function readSecret(SecretId: string, connection: Connection): Promise<string | undefined> {
  const { SecretsManagerClient, GetSecretValueCommand } = await import('@aws-sdk/client-secrets-manager');
  const client = new SecretsManagerClient(clientConfig(connection));
  const command = new GetSecretValueCommand({ SecretId });
  const { SecretString, SecretBinary } = await client.send(command).finally(() => client.destroy());
  return SecretString ?? (SecretBinary && Buffer.from(SecretBinary).toString());
}

/** Neither a missing secret nor a failed lookup is remembered. */
export function awsSecrets({ envPrefix, ...connection }: SecretsOptions = {}): SecretLookup {
  const cache = new Map<string, { value: Promise<string | undefined>; until: number }>();
  const limit = pLimit(READS_AT_ONCE);

  async function read({ kind, name }: SecretRef): Promise<string | undefined> {
    if (kind === 'secret') return readSecret(name, connection);
    if (kind === 'ssm') return readParameter(name, connection);
    return envPrefix ? readParameter(`${envPrefix.replace(/\/$/, '')}/${name}`, connection) : process.env[name];
  }

  return async (ref) => {
    const id = formatRef(ref);
    const cached = cache.get(id);
    if (cached && Date.now() < cached.until) return cached.value;

    const value = limit(read, ref).catch((error) => {
      cache.delete(id);
      if (NOT_FOUND.test(nameOf(error))) return undefined;
      throw explainFault(error, `the secret ${id}`);
    });
    cache.set(id, { value, until: Date.now() + SECRET_CACHE_MS });
    return value;
  };
}
