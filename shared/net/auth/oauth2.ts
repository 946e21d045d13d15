import * as z from 'zod';
import { httpUrl } from '../../base/options/values.js';
import { defineAuthType, formFields } from './auth-type.js';
import { withBearer } from './bearer.js';
import { currentToken, renewingLayer } from './current-token.js';
import { sharedToken, type TokenIssuer } from './shared-token.js';
import { type Client, REFRESH_WAIT_MS, requestGrant } from './token-endpoint.js';
import { createVault } from './token-vault.js';

const text = z.string().min(1);

export const oauth2 = defineAuthType({
  schema: z.strictObject({
    type: z.literal('oauth2'),
    tokenUrl: httpUrl,
    clientId: text,
    clientSecret: text.optional(),
    scope: text.optional(),
    refreshToken: text.optional(),
    params: formFields.optional(),
  }),
  secretKeys: ['clientSecret', 'refreshToken'],
  // The server may give a new refresh token in exchange for the configured one, and then only a store can keep it.
  needsStore: ({ refreshToken }) => refreshToken !== undefined,
  urls: ({ tokenUrl }) => [tokenUrl],
  logins: ({ clientId, clientSecret = '' }) => [`${clientId}:${clientSecret}`],
  layer(auth, { store, redactor, fetch }) {
    const obtain = sharedToken(issuerFor({ auth, redactor, fetch }), store);
    return renewingLayer(currentToken(obtain, store.clock), withBearer);
  },
});

function issuerFor(client: Client): TokenIssuer {
  const { tokenUrl, clientId, clientSecret, refreshToken, scope = '', params } = client.auth;
  // `params` may name another audience, or hold the only secret, as with a password grant.
  const extra = params ? ` ${JSON.stringify(params)}` : '';
  // With a refresh token the client's secret is left out, so that changing it does not lose a rotated token.
  const secret = refreshToken ?? (clientSecret ?? clientId) + extra;
  return {
    vault: createVault(secret, `${tokenUrl} ${clientId}`, refreshToken),
    scope: `scope ${scope}${extra}`,
    waitMs: refreshToken ? REFRESH_WAIT_MS : 0,
    learn: (token) => client.redactor.learn(token),
    request: ({ refresh, basic }) => requestGrant(client, refresh, basic),
  };
}
