import type { ResponseHead } from '../../base/http.js';

/** AWS WAF and Cloudflare, and Vercel. */
const CHALLENGE_HEADERS = ['x-amzn-waf-action', 'cf-mitigated', 'x-vercel-mitigated'];

/** The name of the header by which a response says that it is a bot challenge, if it has one. */
export function challengeHeaderOf({ headers }: ResponseHead): string | undefined {
  return CHALLENGE_HEADERS.find((name) => headers[name] !== undefined);
}
