import { unescape as percentDecode } from 'node:querystring';
import type { Auth, SourceOptions } from '../options/source-options.js';
import { createRedactor, type Mask, REDACTED } from './redactor.js';

interface Credentials {
  values: (string | undefined)[];
  /** `user:password`, which basic auth sends in base64. */
  pair?: string;
}

/** With no password, the user's name is the key. */
const basic = (user: string, password: string): Credentials => ({
  values: [password || user],
  pair: `${user}:${password}`,
});

function ofAuth(auth: Auth): Credentials {
  switch (auth.type) {
    case 'bearer':
      return { values: [auth.token] };
    case 'apiKey':
      return { values: [auth.value] };
    case 'basic':
      return basic(auth.username, auth.password);
    case 'oauth2':
      return { values: [auth.clientSecret, auth.refreshToken], pair: `${auth.clientId}:${auth.clientSecret ?? ''}` };
  }
}

function ofProxy(url: string): Credentials {
  const { username, password } = new URL(url);
  return username || password ? basic(percentDecode(username), percentDecode(password)) : { values: [] };
}

function credentialsOf({ auth, proxies = [], headers }: SourceOptions): Credentials[] {
  return [
    ...(auth ? [ofAuth(auth)] : []),
    ...(Array.isArray(proxies) ? proxies : [proxies.from]).map(ofProxy),
    { values: [headers.authorization, headers['proxy-authorization']].map((value) => value?.replace(/^\S+ +/, '')) },
  ];
}

/** Adds to the masks of a config's references those of its credentials, however they were written. */
export function withCredentialMasks(references: readonly Mask[], sources: readonly SourceOptions[]): Mask[] {
  const credentials = sources.flatMap(credentialsOf);
  const plain = [
    ...references,
    ...credentials.flatMap(({ values }) => values.flatMap((value): Mask[] => (value ? [[value, REDACTED]] : []))),
  ];
  const { text } = createRedactor(plain);
  const encoded = credentials.flatMap(({ pair }): Mask[] => {
    if (!pair) return [];
    const [, shown] = /(\$\{[^}]+\}):?$/.exec(text(pair)) ?? [];
    return [[Buffer.from(pair).toString('base64'), shown ?? REDACTED]];
  });
  return [...plain, ...encoded];
}
