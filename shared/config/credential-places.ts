// Decides which values of a config are credentials. Masking and `weir deploy` both go by this one list.

import { type KeyPath, leaves, valueAt } from '../base/tree.js';
import { AUTH_SECRET_KEYS } from '../net/auth/registry.js';
import { findSecrets } from './secrets.js';

/** A credential as the config writes it, so with any references still in it. */
export interface Credential {
  path: KeyPath;
  text: string;
  /** The name of the query parameter that carries it, if one may. */
  param?: string | undefined;
  /** It is part of a URL, and so is escaped already. */
  inUrl?: boolean;
}

interface Setting {
  name: string;
  text: string;
  /** The value of another key of the same mapping. */
  sibling(key: string): unknown;
}

type Place = [place: string, isCredential: (setting: Setting) => boolean];

const CREDENTIAL_HEADER = /(^|-)(authorization|cookie|api-?key|token|secret|password)$/i;
const CREDENTIAL_PARAM =
  /^(api[-_]?(key|token|secret)|(access|auth|private|refresh)[-_]?token|client[-_]?secret|password)$/i;

// A name such as `token` or `key` may also stand for a cursor or a sort order, so it counts only if its value is kept
// out of the config. A name such as `projectKey` never counts.
const LIKELY_HEADER = /(key|token|secret|password|auth|authentication|session|signature|credentials?|jwt)(-?id)?$/i;
const LIKELY_PARAM =
  /(token|secret|passw(or)?d|signature|credentials?)$|(^|[-_.])(auth|pass|pwd|sig|jwt|appid|session(_?id)?)$|(^|(api|app|access|auth|client|consumer|developer|licen[cs]e|private|secret|service|subscription|user)[-_.]?)key$/i;

/** The password, or the user if there is none: many services take a key that way. */
const URL_LOGIN = /^[a-z][a-z\d+.-]*:\/\/((?:\$\{[^}]*\}|[^/?#:@])*)(?::((?:\$\{[^}]*\}|[^/?#])*))?@/i;
const URL_PARAMS = /[?&]([^?=&#]+)=([^&#]*)/g;

export const hasReference = (text: unknown): boolean => findSecrets(text).length > 0;

/** Whether a query parameter of this name is likely to hold a credential. */
export const isCredentialName = (name: string): boolean => LIKELY_PARAM.test(name);

/** A variable with a name like this is a credential wherever it is used, as in `/bot${env:BOT_TOKEN}/updates`. */
export const isCredentialVariable = (name: string): boolean =>
  /(token|secret|passw(or)?d|(api|access|private|secret|signing)_?key)$/i.test(name);

const always = (): boolean => true;
const ifReference = ({ text }: Setting): boolean => hasReference(text);
const ifCredentialHeader = ({ name, text }: Setting): boolean =>
  CREDENTIAL_HEADER.test(name) || (LIKELY_HEADER.test(name) && hasReference(text));
const ifCredentialParam = ({ name, text }: Pick<Setting, 'name' | 'text'>): boolean =>
  CREDENTIAL_PARAM.test(name) || (isCredentialName(name) && hasReference(text));

/** A plain label such as `x-team: analytics` does not count, since masking it would change records that hold the word. */
const ifWebhookSecret = (setting: Setting): boolean =>
  ifReference(setting) || ifCredentialHeader(setting) || LIKELY_HEADER.test(setting.name);

/** Some services take their key as the user's name, with no password or a dummy one. */
function ifUserIsKey({ text, sibling }: Setting): boolean {
  const password = sibling('password');
  return !password || (hasReference(text) && !hasReference(password));
}

const PASSWORD_FIELD = /(passw(or)?d|passphrase|passcode|secret|token|api[-_]?key|(^|[^a-z])(pass|pwd?|pin))\]?$/i;
const ACCOUNT_FIELD =
  /(user|login|log|name|mail|account|tenant|company|domain|org|realm|region|client|database|db)([-_]?id)?\]?$/i;

/** A site may call its password anything, so every reference counts but one that names the account. */
const ifLoginSecret = ({ name, text }: Setting): boolean =>
  PASSWORD_FIELD.test(name) || (hasReference(text) && !ACCOUNT_FIELD.test(name));

/**
 * Each place covers its key and all below it, and the first that fits decides. `source` stands for any source, and for
 * `defaults`. A new key outside `auth` that holds a credential needs one line here.
 * URLs are searched wherever they stand.
 */
const PLACES: Place[] = [
  ['secrets', always],
  ...AUTH_SECRET_KEYS.map((key): Place => [`source.auth.${key}`, always]),
  ['source.auth.username', ifUserIsKey],
  ['source.auth.request.headers', ifCredentialHeader],
  ...['fields', 'request.json', 'request.form', 'request.params'].map(
    (key): Place => [`source.auth.${key}`, ifLoginSecret],
  ),
  ['source.tls.key', always],
  ['source.auth', ifCredentialParam],
  ['source.proxies', ifReference],
  ['source.headers', ifCredentialHeader],
  ['source.request.headers', ifCredentialHeader],
  ['source.request', ifCredentialParam],
  ['source.notify.url', always],
  ['source.notify.headers', ifWebhookSecret],
  ['destination.url', always],
];

function placeOf(path: KeyPath): string {
  const [top] = path;
  if (top === 'destinations') return `destination.${path.slice(2).map(String).join('.')}.`;
  const keys = top === 'sources' || top === 'defaults' ? ['source', ...path.slice(top === 'sources' ? 2 : 1)] : path;
  return `${keys.map(String).join('.')}.`;
}

/** The login of a URL, and its parameters that are named like credentials. */
export function credentialsInUrl(url: string, path: KeyPath = []): Credential[] {
  // The origin may be a reference, or be left to `baseUrl`, and then there is no scheme to be seen.
  if (!url.includes('://') && !/^(?:\$\{|[^\s?]*\?)/.test(url)) return [];
  const [, user = '', password = ''] = URL_LOGIN.exec(url) ?? [];
  const params = [...url.matchAll(URL_PARAMS)].filter(([, name = '', text = '']) => ifCredentialParam({ name, text }));
  return [{ text: password || user }, ...params.map(([, param, text = '']) => ({ text, param }))]
    .filter(({ text }) => text !== '')
    .map((part) => ({ ...part, path, inUrl: true }));
}

/** `config` is as it was written, with or without its `defaults` applied. */
export function findCredentials(config: unknown): Credential[] {
  return [...leaves(config)].flatMap(({ path, value }): Credential[] => {
    if ((typeof value !== 'string' && typeof value !== 'number') || value === '') return [];
    const [place, name, text] = [placeOf(path), String(path.at(-1)), String(value)];
    const sibling = (key: string): unknown => valueAt(config, [...path.slice(0, -1), key]);
    const isCredential = PLACES.find(([prefix]) => place.startsWith(`${prefix}.`))?.[1];
    const param = place.startsWith('source.request.params.') ? name : undefined;
    const whole = isCredential?.({ name, text, sibling }) ? [{ path, text, param }] : [];
    return [...whole, ...credentialsInUrl(text, path)];
  });
}
