import { type Fault, type FaultProxy, jsonError, jsonReply } from './fault-proxy.js';

/** Makes the proxy answer for SSM and Secrets Manager, which fauxqs lacks, from a table that the test may change. */
export function answerSecrets(proxy: FaultProxy, values: Record<string, string | Buffer | Fault>): FaultProxy {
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
