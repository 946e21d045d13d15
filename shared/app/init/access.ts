// Turns the URL and the headers that a user typed into config, with a variable in place of each credential.
import { UsageError } from '../../base/errors.js';
import { headerName, headerValue } from '../../base/options/values.js';
import { hasReference, isCredentialName, isCredentialVariable } from '../../config/credential-places.js';
import { nameProblems } from '../../config/source-names.js';
import { harmlessHeaders } from '../../net/wire/harmless-headers.js';
import { typedUrl } from '../workspace/typed-url.js';
import type { Settings } from './draft.js';

export interface Variable {
  name: string;
  value: string;
  /** What it stands for, such as "the x-api-key header". */
  holds: string;
}

export interface Access {
  /** As the config writes it, so with references. */
  url: string;
  /** `auth` and `headers`. */
  settings: Settings;
  variables: Variable[];
  /** The last word of the path, if it can name a source. */
  resource: string | undefined;
}

// These are wider than the rules for masking, since a variable too many costs less than a credential in a commit.
const CREDENTIAL_HEADER = /auth|key|token|secret|pass|pwd|cookie|session|sig|jwt|credential|access|licen[cs]e|hmac/;
/** Twelve characters or more with no space, letters and digits among them, that are no date. */
const LIKE_A_PASSWORD = /^(?!\d{4}-\d\d-\d\d)(?=.*\d)(?=.*[a-z])\S{12,}$|secret|^(bearer|basic|token) /i;
const CREDENTIAL_PARAM = /^(code|hash|hmac|ticket|access|appkey|app_?id)$/i;
const ALWAYS_CREDENTIAL = /api|secret|pass|access|auth/i;
/** A shorter value of `key` or `code` is more likely a filter. */
const SHORTEST_KEY = 8;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const REFERENCE = /\$\{[^{}]*\}/g;
const NO_RESOURCE = /^(v\d[\w.]*|api|rest|index|list|all|search|json|xml|csv|\d+)$/i;

/** A long run of letters and digits, as a key has. */
const looksRandom = (text: string): boolean =>
  !UUID.test(text) && text.split(/[^a-z\d]+/i).some((run) => run.length >= 16 && /\d/.test(run) && /[a-z]/i.test(run));

const decoded = (text: string): string => new URLSearchParams(`a=${text.replaceAll('&', '%26')}`).get('a') ?? '';
const withoutBraces = (text: string): string => text.replaceAll('{', '%7B').replaceAll('}', '%7D');

function parseHeader(typed: string): [string, string] {
  const [, name, value] = /^([^:]*):(.*)$/s.exec(typed) ?? [];
  const [parsedName, parsedValue] = [headerName.safeParse(name), headerValue.safeParse(value)];
  // The header is not quoted, since it may be a credential.
  if (!parsedName.success || !parsedValue.success)
    throw new UsageError('--header: expected a name, a colon and one line of text, such as "X-Tenant: acme".');
  if (/^(bearer|basic|token)?$/i.test(parsedValue.data))
    throw new UsageError(`--header: ${parsedName.data} has no value. Is a shell variable unset?`);
  return [parsedName.data, parsedValue.data];
}

function resourceIn(pathname: string): string | undefined {
  const words = pathname.split('/').map((segment) => decoded(segment).replace(/\..*/s, ''));
  const word = words.findLast((one) => /^[\w -]+$/.test(one) && !NO_RESOURCE.test(one) && !looksRandom(one));
  const name = word?.replaceAll(' ', '-').toLowerCase();
  return name !== undefined && !UUID.test(name) && nameProblems([name]).length === 0 ? name : undefined;
}

export function accessOf(typed: string, typedHeaders: readonly string[], env: NodeJS.ProcessEnv): Access {
  // A reference that the user typed must come through the URL parser unchanged.
  const references: string[] = [];
  const masked = typed
    .trim()
    .replace(REFERENCE, (found) => (hasReference(found) ? `~ref${references.push(found)}~` : found));
  const restored = (text: string): string => text.replace(/~ref(\d+)~/g, (found, nth) => references[nth - 1] ?? found);
  const url = new URL(typedUrl(masked));
  const resource = resourceIn(url.pathname);
  const variables: Variable[] = [];

  /** If the environment has the value under a credential's name, as after `$API_TOKEN` in a shell, that name is used. */
  function reference(value: string, word: string, holds: string): string {
    if (hasReference(restored(value))) return restored(value);
    const own = `${resource ?? 'api'}_${word.replace(/^x-/, '')}`.replace(/\W+/g, '_').replace(/^(?=\d)/, '_');
    let name = (isCredentialVariable(own) ? own : `${own}_secret`).toUpperCase();
    while (variables.some((other) => other.name === name) || (env[name] ?? value) !== value) name = `NEW_${name}`;
    name =
      Object.keys(env).find((set) => env[set] === value && isCredentialVariable(set) && /^[a-z_]\w*$/i.test(set)) ??
      name;
    variables.push({ name, value, holds });
    return `\${env:${name}}`;
  }

  let auth: Settings | undefined;
  const headers: Record<string, string> = {};
  for (const [name, value] of typedHeaders.map(parseHeader)) {
    const bearer = name === 'authorization' ? /^bearer +(.+)/i.exec(value)?.[1] : undefined;
    const isHarmless = name in harmlessHeaders({ [name]: value });
    const isCredential =
      !isHarmless && (CREDENTIAL_HEADER.test(name) || looksRandom(value) || LIKE_A_PASSWORD.test(value));
    if (bearer !== undefined) auth = { type: 'bearer', token: reference(bearer, 'token', 'the bearer token') };
    else if (isCredential) headers[name] = reference(value, name, `the ${name} header`);
    else headers[name] = hasReference(value) ? value : value.replaceAll('${', () => '$${');
  }

  if (url.username !== '' || url.password !== '') {
    if (auth || headers.authorization)
      throw new UsageError('Give a login in the URL or an Authorization header, not both.');
    const [user = '', password] = [url.username, url.password].map((part) => decoded(part.replaceAll('+', '%2B')));
    // Some services take their key as the user's name.
    const isKey = !password || looksRandom(user);
    auth = {
      type: 'basic',
      username: isKey ? reference(user, 'user', 'the user name') : restored(user.replaceAll('${', () => '$${')),
      password: password ? reference(password, 'password', 'the password') : undefined,
    };
  }

  const query = url.search
    .slice(1)
    .split('&')
    .flatMap((pair) => {
      const [, written = '', text = ''] = /^([^=]*)=?(.*)$/s.exec(pair) ?? [];
      const [name, value] = [decoded(written), decoded(text)];
      const isNamedSo = isCredentialName(name) || CREDENTIAL_PARAM.test(name) || /token|secret|api[-_]?key/i.test(name);
      const isLongEnough = value.length >= SHORTEST_KEY || ALWAYS_CREDENTIAL.test(name) || text.startsWith('~ref');
      const isCredential = value !== '' && !isCursorParam(name) && ((isNamedSo && isLongEnough) || looksRandom(value));
      if (!isCredential) return pair === '' ? [] : [withoutBraces(pair)];
      const holds = `the ${name} parameter`;
      // As `auth`, the key is also added to next links that lack it.
      if (auth || !isNamedSo)
        return [`${withoutBraces(written)}=${reference(text, name, `${holds}, as the URL has it`)}`];
      auth = { type: 'apiKey', param: name, value: reference(value, name, holds) };
      return [];
    });

  const written = restored(url.origin + withoutBraces(url.pathname) + (query.length > 0 ? `?${query.join('&')}` : ''));
  const settings = { auth, headers: Object.keys(headers).length > 0 ? headers : undefined };
  return { url: written, settings, variables, resource };
}

/** Whether a parameter of this name says where in a list a page starts. */
export const isCursorParam = (name: string): boolean =>
  /^(cursor|(next)?page(token|cursor|after|info)|startingafter|startcursor|skiptoken|(next|pagination|continuation)token)$/.test(
    name.toLowerCase().replace(/[^a-z]/g, ''),
  );
