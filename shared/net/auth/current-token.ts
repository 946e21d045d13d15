// One worker's view of a token that expires: which one to send, and whether a refusal is worth a new one.
import { Failure } from '../../base/failures.js';
import type { HttpRequest, Layer } from '../../base/http.js';
import type { Clock } from '../../store/ports/clock.js';
import { isFresh } from './shared-token.js';
import type { AccessToken } from './token-vault.js';

/** A retry can meet a token that others have already used up, so one resend is not always enough. */
export const MAX_RESENDS = 8;
/** After this many new tokens in a row that the API refused, a refusal is not about the token's age. */
const MAX_FRUITLESS = 2;
/** How long the token endpoint's refusal is remembered, so that a million tasks do not each ask it again. */
const REFUSAL_MS = 30_000;

export interface CurrentToken {
  /** A token that has not expired, and is not the one that a server has `rejected`. */
  get(rejected?: string): Promise<string>;
  isWorthRenewing(rejected: string): boolean;
  /** Notes that a server took the token. */
  worked(): void;
}

/** `obtain` is called once at a time, however many requests wait for it. */
export function currentToken(obtain: (rejected?: string) => Promise<AccessToken>, clock: Clock): CurrentToken {
  let current: AccessToken | undefined;
  let pending: Promise<AccessToken> | undefined;
  let refusal: { failure: Failure; at: number } | undefined;
  let fruitless = { count: 0, at: 0 };
  const isRecent = ({ at }: { at: number }): boolean => Math.abs(clock.now() - at) < REFUSAL_MS;
  const isRefusal = (error: unknown): error is Failure => error instanceof Failure && error.kind === 'fatal';
  const usable = (rejected: string | undefined): string | undefined =>
    isFresh(current, clock.now()) && current.token !== rejected ? current.token : undefined;

  async function renew(rejected: string | undefined): Promise<AccessToken> {
    try {
      current = await obtain(rejected);
      if (rejected) fruitless = { count: fruitless.count + 1, at: clock.now() };
      return current;
    } catch (error) {
      if (isRefusal(error)) refusal = { failure: error, at: clock.now() };
      throw error;
    } finally {
      pending = undefined;
    }
  }

  return {
    async get(rejected) {
      const known = pending ? undefined : usable(rejected);
      if (known !== undefined) return known;
      if (refusal && isRecent(refusal)) throw refusal.failure;
      pending ??= renew(rejected);
      try {
        return (await pending).token;
      } catch (error) {
        // The renewal may have been for another request, and this one may still get through with the last token.
        const last = isRefusal(error) ? usable(rejected) : undefined;
        if (last === undefined) throw error;
        return last;
      }
    },
    isWorthRenewing(rejected) {
      if (!isRecent(fruitless)) fruitless.count = 0;
      return current?.token !== rejected || fruitless.count < MAX_FRUITLESS;
    },
    worked() {
      fruitless.count = 0;
    },
  };
}

interface RenewalOptions {
  renewOn?: readonly number[];
  /** Called when a server has taken a token. */
  onTaken?(token: string): Promise<void>;
}

/** Sends the token with each request, and sends the request again with a new token after a status in `renewOn`. */
export function renewingLayer(
  tokens: CurrentToken,
  withToken: (request: HttpRequest, token: string) => HttpRequest | Promise<HttpRequest>,
  { renewOn = [401], onTaken }: RenewalOptions = {},
): Layer {
  return (next) => async (request) => {
    let token = await tokens.get();
    for (let resends = 0; ; resends++) {
      const response = await next(await withToken(request, token));
      const isRejected = renewOn.includes(response.status);
      if (!isRejected) {
        tokens.worked();
        await onTaken?.(token);
      }
      if (!isRejected || resends === MAX_RESENDS || !tokens.isWorthRenewing(token)) return response;
      token = await tokens.get(token);
    }
  };
}
