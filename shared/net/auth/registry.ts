// The values of `auth.type`. A new one is one file and one line here.
import * as z from 'zod';
import type { Auth } from '../../base/options/source-options.js';
import { apiKey } from './api-key.js';
import type { AuthType } from './auth-type.js';
import { basic } from './basic.js';
import { bearer } from './bearer.js';
import { form } from './form.js';
import { jwt } from './jwt.js';
import { login } from './login.js';
import { oauth2 } from './oauth2.js';
import { sigv4 } from './sigv4.js';

// biome-ignore format: one line for each type
const AUTH_TYPES = [
  bearer,
  basic,
  apiKey,
  oauth2,
  login,
  jwt,
  sigv4,
  form,
] as const;

type SchemasOf<Types> = { -readonly [At in keyof Types]: Types[At] extends { schema: infer Schema } ? Schema : never };

export const authSchema = z.discriminatedUnion(
  'type',
  AUTH_TYPES.map(({ schema }) => schema) as SchemasOf<typeof AUTH_TYPES>,
);

/** The keys of `auth` that hold a credential, in any type. */
export const AUTH_SECRET_KEYS: readonly string[] = AUTH_TYPES.flatMap(({ secretKeys }) => secretKeys);

/** `auth` has passed `authSchema`, so it has a type, and fits that type's methods. */
export function authTypeOf(auth: Auth): AuthType {
  return AUTH_TYPES.find(({ schema }) => schema.shape.type.value === auth.type) as AuthType;
}

/** What the rest of Weir needs to know of a source's `auth`. `AuthType` explains each field. */
export interface AuthFacts {
  needsStore: boolean;
  hasSession: boolean;
  urls: string[];
  logins: string[];
  queryParam: string | undefined;
}

export function authFacts(auth: Auth | undefined): AuthFacts {
  if (auth === undefined) return { needsStore: false, hasSession: false, urls: [], logins: [], queryParam: undefined };
  const type = authTypeOf(auth);
  return {
    needsStore: type.needsStore?.(auth) ?? false,
    hasSession: type.hasSession?.(auth) ?? false,
    urls: type.urls?.(auth) ?? [],
    logins: type.logins?.(auth) ?? [],
    queryParam: type.queryParam?.(auth),
  };
}
