import type { ConfigFile } from '../../shared/config/load.js';
import { findSecrets } from '../../shared/config/secrets.js';
import { formatPath, type KeyPath, valueAt } from '../../shared/config/tree.js';
import { UsageError } from '../../shared/errors.js';
import { type Leaf, leaves } from './leaves.js';

const AUTH_SECRETS = new Set(['token', 'password', 'value', 'clientSecret', 'refreshToken']);
const SECRET_HEADER = /(^|-)(authorization|cookie|api-?key|token|secret|password)$/i;
// Narrower than the headers, since `token` and `key` are common names for a cursor or a sort order.
const SECRET_PARAM =
  /^(api[-_]?(key|token|secret)|(access|auth|private|refresh)[-_]?token|client[-_]?secret|password)$/i;
/** The password, or the user if there is none: many services take a key that way. */
const URL_LOGIN = /^[a-z][a-z\d+.-]*:\/\/((?:\$\{[^}]*\}|[^/?#:@])*)(?::((?:\$\{[^}]*\}|[^/?#])*))?@/i;
const URL_PARAMS = /[?&]([^?=&#]+)=([^&#]*)/g;

/** The config is part of the function's code, which anyone who may read the function or the CDK's bucket can fetch. */
export function refuseLiteralCredentials({ file, raw }: ConfigFile): void {
  const keys = [...leaves(raw)].filter((leaf) => credentialsIn(leaf, raw).some(isLiteral));
  if (keys.length === 0) return;
  throw new UsageError(
    `${file}: a credential is written out at ${keys.map(({ path }) => formatPath(path)).join(', ')}, and would be ` +
      "readable in the function's code. Write ${env:NAME}, ${ssm:/path} or ${secret:name} in its place.",
  );
}

function isLiteral(credential: string): boolean {
  return credential !== '' && findSecrets(credential).length === 0;
}

function credentialsIn({ path, value }: Leaf, raw: unknown): string[] {
  if (typeof value !== 'string' && typeof value !== 'number') return [];
  const text = String(value);
  if (namesCredential(path, raw)) return [text];
  if (!text.includes('://')) return [];
  const [, user = '', password = ''] = URL_LOGIN.exec(text) ?? [];
  const params = [...text.matchAll(URL_PARAMS)].filter(([, name = '']) => SECRET_PARAM.test(name));
  return [password || user, ...params.map(([, , param = '']) => param)];
}

function namesCredential(path: KeyPath, raw: unknown): boolean {
  const [option, inner] = path.slice(path[0] === 'sources' ? 2 : 1);
  const key = String(path.at(-1));
  if (option === 'headers' || (option === 'request' && inner === 'headers')) return SECRET_HEADER.test(key);
  if (option === 'request') return SECRET_PARAM.test(key);
  if (option !== 'auth') return false;
  return key === 'username' ? !valueAt(raw, [...path.slice(0, -1), 'password']) : AUTH_SECRETS.has(key);
}
