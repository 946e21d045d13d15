import * as z from 'zod';
import { Failure } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import { httpUrl } from '../../base/options/values.js';
import { defineAuthType } from './auth-type.js';
import { withBearer } from './bearer.js';
import { isFresh, sharedToken, type TokenStore } from './shared-token.js';
import type { Client } from './token-endpoint.js';
import type { AccessToken } from './token-vault.js';

/** A retry can meet a token that others have already used up, so one resend is not always enough. */
const MAX_RESENDS = 8;
/** After this many new tokens in a row that the API refused, a 401 is not about the token's age. */
const MAX_FRUITLESS = 2;
/** How long the token endpoint's refusal is remembered, so that a million tasks do not each ask it again. */
const REFUSAL_MS = 30_000;

const text = z.string().min(1);

export const oauth2 = defineAuthType({
  schema: z.strictObject({
    type: z.literal('oauth2'),
    tokenUrl: httpUrl,
    clientId: text,
    clientSecret: text.optional(),
    scope: text.optional(),
    refreshToken: text.optional(),
  }),
  secretKeys: ['clientSecret', 'refreshToken'],
  // The server may give a new refresh token in exchange for the configured one, and then only a store can keep it.
  needsStore: ({ refreshToken }) => refreshToken !== undefined,
  urls: ({ tokenUrl }) => [tokenUrl],
  logins: ({ clientId, clientSecret = '' }) => [`${clientId}:${clientSecret}`],
  layer: (auth, { store, redactor, fetch }) => withAccessToken({ auth, redactor, fetch }, store),
});

/** Sends the fleet's access token with each request, and sends the request again with a new token after a 401. */
function withAccessToken(client: Client, store: TokenStore): Layer {
  const { clock } = store;
  const obtain = sharedToken(client, store);
  let current: AccessToken | undefined;
  let pending: Promise<AccessToken> | undefined;
  let refusal: { failure: Failure; at: number } | undefined;
  let fruitless = { count: 0, at: 0 };
  const isRecent = ({ at }: { at: number }): boolean => Math.abs(clock.now() - at) < REFUSAL_MS;

  async function renew(rejected: string | undefined): Promise<AccessToken> {
    try {
      current = await obtain(rejected);
      if (rejected) fruitless = { count: fruitless.count + 1, at: clock.now() };
      return current;
    } catch (error) {
      const refused = error instanceof Failure && error.kind === 'fatal';
      if (refused) refusal = { failure: error, at: clock.now() };
      throw error;
    } finally {
      pending = undefined;
    }
  }

  async function tokenOtherThan(rejected: string | undefined): Promise<string> {
    if (!pending && isFresh(current, clock.now()) && current.token !== rejected) return current.token;
    if (refusal && isRecent(refusal)) throw refusal.failure;
    pending ??= renew(rejected);
    return (await pending).token;
  }

  function worthRenewing(rejected: string): boolean {
    if (!isRecent(fruitless)) fruitless.count = 0;
    return current?.token !== rejected || fruitless.count < MAX_FRUITLESS;
  }

  return (next) => async (request) => {
    let token = await tokenOtherThan(undefined);
    for (let resends = 0; ; resends++) {
      const response = await next(withBearer(request, token));
      if (response.status !== 401) fruitless.count = 0;
      if (response.status !== 401 || resends === MAX_RESENDS || !worthRenewing(token)) return response;
      token = await tokenOtherThan(token);
    }
  };
}
