// Turns a URL's TLS parameters into `pg`'s options. `pg` gives `sslmode` other meanings than `psql` does, and with none
// it sends everything in the clear. Here each mode means what it means to `psql`, and the default is the strictest.
import { readFileSync } from 'node:fs';
import { type ConnectionOptions, rootCertificates } from 'node:tls';
import pg from 'pg';
import { LoadRefused } from '../database.js';

const THIS_MACHINE = /^(localhost$|127\.\d+\.\d+\.\d+$|::1$|\/)/i;
const AMAZON_RDS = /\.rds\.amazonaws\.com\.?$/i;
const PARAMETERS = ['sslmode', 'ssl', 'sslrootcert', 'sslcert', 'sslkey', 'uselibpqcompat'];
/** The values of the parameter `ssl`, which some hosts put in their URLs. */
const SWITCHED: Record<string, string> = { true: 'verify-full', 1: 'verify-full', false: 'disable', 0: 'disable' };

export interface Way {
  connectionString: string;
  ssl: ConnectionOptions | false;
}

/** Amazon RDS signs its certificates with authorities of its own, which Node does not know. */
async function usualAuthorities(host: string): Promise<string[] | undefined> {
  return AMAZON_RDS.test(host) ? [...rootCertificates, ...(await import('aws-ssl-profiles')).default.ca] : undefined;
}

/** The ways to connect. The second, if there is one, is for a server that has no TLS. */
export async function waysToConnect(url: string, givenCa: string | undefined): Promise<[Way, Way?]> {
  const [base = '', ...query] = url.split('?');
  const parameters = new URLSearchParams(query.join('?'));
  const given = Object.fromEntries(parameters);
  for (const name of PARAMETERS) parameters.delete(name);
  const connectionString = parameters.size > 0 ? `${base}?${parameters}` : base;
  const { host } = new pg.Client({ connectionString });
  const usual = THIS_MACHINE.test(host) && !givenCa && !given.sslrootcert ? 'disable' : 'verify-full';
  const mode = given.sslmode ?? SWITCHED[given.ssl ?? ''] ?? usual;
  const plain: Way = { connectionString, ssl: false };
  if (mode === 'disable') return [plain];

  const read = (path: string | undefined): string | undefined => (path ? readFileSync(path, 'utf8') : undefined);
  const ownCa = givenCa ?? (given.sslrootcert === 'system' ? undefined : read(given.sslrootcert));
  const ca = ownCa ?? (await usualAuthorities(host));
  const secure = (checks: ConnectionOptions): Way => ({
    connectionString,
    ssl: { host, ca, cert: read(given.sslcert), key: read(given.sslkey), ...checks },
  });
  const unchecked = { rejectUnauthorized: false };
  // Anyone can get a certificate from a public authority, so the name goes unchecked only under the user's own.
  const signed = ownCa ? { rejectUnauthorized: true, checkServerIdentity: () => undefined } : undefined;
  switch (mode) {
    case 'allow':
    case 'prefer':
      return [secure(unchecked), plain];
    case 'require':
    case 'no-verify':
      return [secure(signed ?? unchecked)];
    case 'verify-ca':
      return [secure(signed ?? { rejectUnauthorized: true })];
    case 'verify-full':
      return [secure({ rejectUnauthorized: true })];
    default:
      throw new LoadRefused(`The URL's sslmode must be disable, prefer, require, verify-ca or verify-full.`);
  }
}

export const lacksTls = (error: unknown): boolean =>
  error instanceof Error && error.message.includes('does not support SSL');

/** Adds what to do to an error of the TLS handshake. */
export function withTlsAdvice(error: unknown): unknown {
  if (lacksTls(error))
    return new LoadRefused('The server has no TLS. To connect in the clear, put `sslmode=disable` in the URL.');
  if (!(error instanceof Error) || !/certificate/i.test(error.message) || error instanceof pg.DatabaseError)
    return error;
  return new LoadRefused(
    `The server's certificate is not trusted (${error.message}). Give its authority's certificate as the destination's \`ca\`, or put \`sslmode=require\` in the URL to encrypt without that check.`,
  );
}
