// Builds a config's redactor. Credentials are masked everywhere. Any other `${env:}` value is masked only in what Weir
// itself says, such as logs, since a record that holds one must keep it.
import { unescape as percentDecode } from 'node:querystring';
import type { Redactor, SourceOptions } from '../base/options/source-options.js';
import { createRedactor, type Mask, REDACTED } from '../base/secrets/redactor.js';
import { formatRef, type SecretRef } from '../base/secrets/references.js';
import { authFacts } from '../net/auth/registry.js';
import { type Credential, credentialsInUrl, findCredentials, isCredentialVariable } from './credential-places.js';
import { expandSecrets } from './secrets.js';

/** A reference whose value is shorter than this does not count as the secret part of a credential. */
const SHORTEST_COVER = 8;

export interface MaskedConfig {
  /** As written, with the defaults applied. */
  tree: unknown;
  sources: readonly SourceOptions[];
  /** The references that may be secret, and the value of each by `formatRef`. */
  refs: readonly SecretRef[];
  values: ReadonlyMap<string, string>;
}

/** Each `user:password` that basic auth sends in base64. */
function loginsOf({ auth, proxies = [] }: SourceOptions): string[] {
  const listed = proxies === 'env' ? [] : proxies;
  const urls = (Array.isArray(listed) ? listed : [listed.from]).map((url) => new URL(url));
  return [
    ...authFacts(auth).logins,
    ...urls.flatMap(({ username, password }) => (username || password ? percentDecode(`${username}:${password}`) : [])),
  ];
}

/** The credential as a server knows it: unescaped, and without a scheme such as `Bearer`. */
function plainValue({ path, text, inUrl }: Credential): string {
  if (inUrl) return percentDecode(text);
  return /authorization$/i.test(String(path.at(-1))) ? text.replace(/^\S+ +/, '') : text;
}

/** The base64 characters that depend on the value alone, for each of its three alignments within a longer text. */
function inBase64(value: string): string[] {
  const bits = Buffer.byteLength(value) * 8;
  return [0, 1, 2].map((before) => {
    const encoded = Buffer.from(' '.repeat(before) + value).toString('base64');
    return encoded.slice(Math.ceil((before * 8) / 6), Math.floor((before * 8 + bits) / 6));
  });
}

export function configRedactor({ tree, sources, refs, values }: MaskedConfig): Redactor {
  const written = findCredentials(tree);
  const maskOf = (ref: SecretRef): Mask => [values.get(formatRef(ref))?.trim() ?? '', formatRef(ref)];
  const isCredential = (ref: SecretRef): boolean =>
    ref.kind !== 'env' ||
    isCredentialVariable(ref.name) ||
    written.some(({ text }) => text.includes(formatRef(ref))) ||
    credentialsInUrl(maskOf(ref)[0]).length > 0;
  const referenced = refs.filter(isCredential).map(maskOf);

  const resolved = [
    ...written.map((credential) => ({ ...credential, text: String(expandSecrets(credential.text, values)) })),
    ...referenced.flatMap(([value]) => credentialsInUrl(value)),
  ];
  const isCovered = (credential: string): boolean =>
    referenced.some(([value]) => value.length >= SHORTEST_COVER && credential.includes(value));
  const others = resolved.map(plainValue).filter((value) => !isCovered(value));
  const plain = [...referenced, ...others.map((value): Mask => [value, REDACTED])];

  const { text } = createRedactor(plain);
  const encoded = sources.flatMap(loginsOf).map((login): Mask => {
    const [, label = REDACTED] = /(\$\{[^}]+\}):?$/.exec(text(login)) ?? [];
    return [Buffer.from(login).toString('base64'), label];
  });
  // A server may wrap a request's URL or headers, credential and all, in a token of its own.
  const wrapped = plain
    .flatMap(([value]) => (value.length >= SHORTEST_COVER && !URL.canParse(value) ? inBase64(value) : []))
    .flatMap((part) => [...new Set([part, part.replaceAll('+', '-').replaceAll('/', '_')])])
    .map((part): Mask => [part, REDACTED]);
  return createRedactor([...plain, ...encoded, ...wrapped], {
    settings: refs.filter((ref) => !isCredential(ref)).map(maskOf),
    params: resolved.flatMap(({ param, text, inUrl }) =>
      param === undefined ? [] : [[param, inUrl ? text : encodeURIComponent(text)]],
    ),
  });
}
