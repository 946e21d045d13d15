// Signs a JWT, and sends it as a bearer or exchanges it for an access token (RFC 7523).
import { randomUUID } from 'node:crypto';
import { CompactSign } from 'jose/jws/compact/sign';
import type { Layer } from '../../base/http.js';
import { stringifyJson, toJson } from '../../base/records/json.js';
import type { AuthContext } from './auth-type.js';
import { withBearer } from './bearer.js';
import { currentToken, renewingLayer } from './current-token.js';
import { type JwtAuth, signingKey } from './jwt-options.js';
import { accessToken, sharedToken, type TokenIssuer } from './shared-token.js';
import { exchangeAssertion } from './token-endpoint.js';
import { createVault } from './token-vault.js';

/** A server refuses a token from its own future, so `iat` is set back by a tenth of the lifetime, up to this. */
const MAX_BACKDATE_MS = 30_000;

export function jwtLayer(auth: JwtAuth, { store, redactor, fetch }: AuthContext): Layer {
  const { algorithm, keyId, claims, lifetime, tokenUrl, params } = auth;
  const key = signingKey(auth);
  const backdateMs = Math.min(MAX_BACKDATE_MS, lifetime / 10);

  async function sign(): Promise<string> {
    const iat = Math.floor((store.clock.now() - backdateMs) / 1000);
    const forExchange = tokenUrl && { aud: tokenUrl, jti: randomUUID() };
    const payload = { ...forExchange, ...claims, iat, exp: iat + Math.floor(lifetime / 1000) };
    const assertion = await new CompactSign(Buffer.from(stringifyJson(toJson(payload))))
      .setProtectedHeader({ alg: algorithm, typ: 'JWT', ...(keyId && { kid: keyId }) })
      .sign(key);
    redactor.learn(assertion);
    return assertion;
  }

  const issuer = (url: string): TokenIssuer => ({
    vault: createVault(auth.privateKey, `jwt ${url}`),
    scope: stringifyJson(toJson([claims, params ?? null])),
    learn: (secret) => redactor.learn(secret),
    request: async () => exchangeAssertion(fetch, url, await sign(), params),
  });

  // Signing asks no server, so without `tokenUrl` each worker has a token of its own. `iat` loses up to a second.
  const obtain = tokenUrl
    ? sharedToken(issuer(tokenUrl), store)
    : async () => accessToken(await sign(), lifetime - backdateMs - 1000, store.clock.now());
  return renewingLayer(currentToken(obtain, store.clock), withBearer);
}
