import type { Endpoints } from './emulators.js';
import { type Fault, faultProxy, jsonError, jsonReply } from './fault-proxy.js';

/** Answers for SSM and Secrets Manager, which no emulator on npm has, from a table that the test may change. */
export async function serveSecrets(endpoints: Endpoints, values: Record<string, string | Buffer | Fault>) {
  const proxy = await faultProxy(endpoints);
  const answer: Fault = (call) => {
    const { Name, SecretId, WithDecryption } = call.input;
    const value = values[Name ?? SecretId] ?? jsonError(Name ? 'ParameterNotFound' : 'ResourceNotFoundException');
    if (typeof value === 'function') return value(call);
    if (Name) return jsonReply({ Parameter: { Value: WithDecryption ? value : 'ciphertext' } });
    return jsonReply(typeof value === 'string' ? { SecretString: value } : { SecretBinary: value.toString('base64') });
  };
  for (const operation of ['GetParameter', 'GetSecretValue']) proxy.inject(operation, answer, Infinity);
  return proxy;
}
