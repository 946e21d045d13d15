// Reads the ways in which a server asks a client to wait: a 429, `Retry-After`, and headers that say a quota is spent.

import { Throttled } from '../../base/failures.js';
import type { ResponseHead } from '../../base/http.js';
import type { LayerContext, Wrap } from '../layer.js';

/** A longer wait is more likely a wrong header than a real quota, and asking again costs one request. */
export const MAX_QUIET_MS = 24 * 3_600_000;

const QUOTA_PREFIXES = ['ratelimit-', 'x-ratelimit-', 'x-rate-limit-'];
const SECONDS = /^\d+(\.\d*)?$|^\.\d+$/;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
/** No wait is thirty years long, so a number from here on is an epoch time. */
const EPOCH_SECONDS = 1e9;

export function throttling({ store: { clock }, pacerOf, explains429 }: LayerContext): Wrap {
  const holdHost = (url: string, waitMs: number | undefined, refused: boolean): Promise<unknown> =>
    pacerOf(new URL(url).host).hold({ waitMs, refused });

  return (next, { isShared }) =>
    async (request) => {
      const response = await next(request);
      const now = clock.now();
      const { status, headers } = response;
      if (status === 429 && !isShared && (await explains429?.(response))) return response;
      const retryAfter = waitFor(headers['retry-after'], response, now);
      const quota = spentQuota(response, now);
      if (
        status === 429 ||
        (retryAfter !== undefined && (status === 503 || status === 403)) ||
        (status === 403 && quota)
      ) {
        const waitMs = retryAfter ?? quota?.waitMs;
        // When a task's own request is refused, the task holds the host back. A shared request has no task.
        if (isShared) await holdHost(request.url, waitMs, true);
        throw new Throttled(request.url, `HTTP ${status}`, waitMs);
      }
      // The response is good, but it spent the last of the host's quota.
      if (quota?.waitMs) await holdHost(request.url, quota.waitMs, false);
      return response;
    };
}

/** The wait that a response's headers name, for a source that found the refusal in the body and not in the status. */
export function askedWait(response: ResponseHead): number | undefined {
  const now = parseDate(response.headers.date ?? '');
  return waitFor(response.headers['retry-after'], response, now) ?? spentQuota(response, now)?.waitMs;
}

function spentQuota(response: ResponseHead, now: number): { waitMs: number | undefined } | undefined {
  const { headers } = response;
  if (!Object.keys(headers).some((name) => name.includes('limit'))) return undefined;
  const resets: (string | undefined)[] = [];
  for (const prefix of QUOTA_PREFIXES) {
    const remaining = headers[`${prefix}remaining`];
    if (isSpent(remaining)) resets.push(headers[`${prefix}reset-after`] ?? headers[`${prefix}reset`]);
    // If no header gives the remaining quota, a refusal with a reset time is taken to mean that the quota is spent.
    else if (remaining === undefined && [403, 429].includes(response.status) && headers[`${prefix}reset`]) {
      resets.push(headers[`${prefix}reset`]);
    }
  }
  // The IETF drafts: `limit=9, remaining=0, reset=5`, and later a list of policies such as `"day";r=0;t=5`.
  const field = headers.ratelimit ?? '';
  for (const policy of /\bremaining=/.test(field) ? [field] : field.split(',')) {
    if (isSpent(/\b(?:r|remaining)=([\d.]+)/.exec(policy)?.[1]))
      resets.push(/\b(?:t|reset)=([\d.]+)/.exec(policy)?.[1]);
  }
  if (resets.length === 0) return undefined;
  const waits = resets.flatMap((reset) => waitFor(reset, response, now) ?? []);
  return { waitMs: waits.length > 0 ? Math.max(...waits) : undefined };
}

function isSpent(remaining: string | undefined): boolean {
  return Number.parseFloat(remaining ?? '') <= 0;
}

/** Reads seconds, an epoch time, a date, or a duration such as `6m0s`. */
function waitFor(header: string | undefined, response: ResponseHead, now: number): number | undefined {
  // A repeated header arrives joined by commas.
  const text = header?.trim().replace(/^([\d.]+)\s*,.*/, '$1');
  if (!text) return undefined;
  let wait: number;
  if (SECONDS.test(text)) {
    const count = Number(text);
    const epochMs = count < EPOCH_SECONDS * 1000 ? count * 1000 : count;
    wait = count < EPOCH_SECONDS ? count * 1000 : epochMs - serverTime(response, now);
  } else if (/^(\d+(\.\d+)?(ms|h|m|s))+$/.test(text)) {
    const parts = [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)];
    wait = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  } else {
    wait = parseDate(text) - serverTime(response, now);
  }
  return Number.isNaN(wait) ? undefined : Math.min(MAX_QUIET_MS, Math.max(0, Math.ceil(wait)));
}

/** The time now by the server's clock. Its `Date` has whole seconds only, so our clock is used while the two agree. */
function serverTime({ headers }: ResponseHead, now: number): number {
  const stated = parseDate(headers.date ?? '');
  return Number.isNaN(stated) || (now >= stated && now - stated < 2000) ? now : stated;
}

function parseDate(text: string): number {
  if (!/\d\d:\d\d/.test(text)) return Number.NaN;
  // The asctime form names no zone, and means GMT.
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
}
