import { createPrivateKey, createSecretKey, type KeyObject } from 'node:crypto';
import * as z from 'zod';
import { httpUrl, positiveDuration } from '../../base/options/values.js';
import { pemText } from '../wire/pem.js';
import { formFields } from './auth-type.js';

/** The kind of key that each algorithm signs with, as `kindOf` names it. */
const KEY_KINDS = {
  RS256: 'rsa',
  RS384: 'rsa',
  RS512: 'rsa',
  PS256: 'rsa',
  PS384: 'rsa',
  PS512: 'rsa',
  ES256: 'prime256v1',
  ES384: 'secp384r1',
  ES512: 'secp521r1',
  EdDSA: 'ed25519',
  HS256: 'secret',
  HS384: 'secret',
  HS512: 'secret',
} as const;

type Algorithm = keyof typeof KEY_KINDS;

const SHORTEST_RSA_BITS = 2048;

const kindOf = (key: KeyObject): string => key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? key.type;

export function signingKey({ privateKey, algorithm }: { privateKey: string; algorithm: Algorithm }): KeyObject {
  const isSharedSecret = KEY_KINDS[algorithm] === 'secret' && !privateKey.includes('-----BEGIN');
  return isSharedSecret ? createSecretKey(Buffer.from(privateKey)) : createPrivateKey(pemText(privateKey));
}

function keyProblem(auth: { privateKey: string; algorithm: Algorithm }): string | undefined {
  let key: KeyObject;
  try {
    key = signingKey(auth);
  } catch {
    // OpenSSL's own message names only a decoder routine.
    return 'expected the text of a private key in PEM, with no passphrase';
  }
  const fitting = Object.entries(KEY_KINDS).flatMap(([name, kind]) => (kind === kindOf(key) ? name : []));
  if (fitting.length === 0) return `no algorithm signs with a key of type ${kindOf(key)}`;
  if (!fitting.includes(auth.algorithm))
    return `this key is not for ${auth.algorithm}: set \`algorithm\` to ${fitting[0]}`;
  const bits = key.asymmetricKeyDetails?.modulusLength ?? SHORTEST_RSA_BITS;
  return bits < SHORTEST_RSA_BITS ? `an RSA key needs ${SHORTEST_RSA_BITS} bits or more` : undefined;
}

export const jwtOptions = z
  .strictObject({
    type: z.literal('jwt'),
    privateKey: z.string().min(1),
    algorithm: z.enum(Object.keys(KEY_KINDS) as Algorithm[]).default('RS256'),
    keyId: z.string().min(1).optional(),
    claims: z
      .record(z.string(), z.unknown())
      .refine((claims) => !('exp' in claims || 'iat' in claims), 'Weir sets `iat` and `exp`: write `auth.lifetime`')
      .default({}),
    lifetime: positiveDuration.refine((ms) => ms >= 10_000, 'expected 10s or more').prefault('5m'),
    tokenUrl: httpUrl.optional(),
    params: formFields.optional(),
  })
  .superRefine((auth, context) => {
    const message = keyProblem(auth);
    if (message) context.addIssue({ code: 'custom', path: ['privateKey'], message });
    if (auth.params && auth.tokenUrl === undefined)
      context.addIssue({ code: 'custom', path: ['params'], message: 'needs `tokenUrl`, to which they are sent' });
  });

export type JwtAuth = z.output<typeof jwtOptions>;
