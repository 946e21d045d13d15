// A wall is what answers in a page's place. Each check here judges one response; repeated-text.ts judges many together.
import { type Doubt, describeDoubt, maskDoubt, plainReader } from '../../../base/doubts/doubt.js';
import { Failure } from '../../../base/failures.js';
import type { ResponseHead } from '../../../base/http.js';
import type { PageContent } from '../../../formats/html/page.js';
import type { LastReading } from '../../source.js';
import { pathMatcher } from '../globs.js';
import type { BlockedRule, SiteOptions } from '../schema.js';
import { isSignInPage, isSignInUrl } from './sign-in.js';
import type { TextMark } from './text-mark.js';

/** What is known of an answer. A redirect that is not followed has only its URL. */
export interface Answer {
  asked: URL;
  answered: URL;
  last: LastReading | undefined;
  /** It was redirected out of scope, so a challenge there is another site's. */
  isOutside?: boolean;
  head?: ResponseHead;
  text?: string;
  page?: { content: PageContent; before: TextMark | undefined; now: TextMark };
}

type Check = (answer: Answer) => Doubt | undefined;

/** AWS WAF and Cloudflare, and Vercel. */
const CHALLENGE_HEADERS = ['x-amzn-waf-action', 'cf-mitigated', 'x-vercel-mitigated'];

export const gaveSomething = (last: LastReading | undefined): boolean => Boolean(last?.records || last?.links);

/** The failure of a task that met this. It is retried by `retry.empty`. */
export function wallFailure(doubt: Doubt, source: string): Failure {
  const say = (said: Doubt): string => Object.values(describeDoubt(said, plainReader(source))).join(' ');
  return new Failure('empty', say(doubt), (mask) => say(maskDoubt(doubt, mask)), doubt);
}

export function challenge({ asked, head, isOutside }: Pick<Answer, 'asked' | 'head' | 'isOutside'>): Doubt | undefined {
  const header = CHALLENGE_HEADERS.find((name) => head?.headers[name] !== undefined);
  if (isOutside || (header === undefined && head?.status !== 202)) return undefined;
  const sign = header ? `the header ${header}, with HTTP ${head?.status}` : 'HTTP 202';
  return { kind: 'challenge', facts: { url: asked.href, sign } };
}

function signIn({ asked, answered, last, head, page }: Answer): Doubt | undefined {
  if (!gaveSomething(last)) return undefined;
  const isWall =
    page?.before && head && head.status < 300
      ? isSignInPage({ asked, answered, ...page.content, before: page.before, now: page.now })
      : (head === undefined || head.status === 401 || head.status === 403) &&
        asked.href !== answered.href &&
        isSignInUrl(answered, asked);
  // The query of a sign-in page may hold a token.
  const at = asked.href === answered.href ? undefined : answered.origin + answered.pathname;
  return isWall ? { kind: 'sign-in', facts: { url: asked.href, at } } : undefined;
}

function ruleCheck(rule: BlockedRule): Check {
  const { css, contains, url, status } = rule;
  const fitsUrl = url && pathMatcher(url);
  const holdsPhrase = (text: string | undefined): boolean =>
    text?.toLowerCase().replace(/\s+/g, ' ').includes(`${contains}`.toLowerCase()) ?? false;
  return ({ asked, answered, head, text, page }) => {
    const fits =
      (!status || status.includes(head?.status ?? 0)) &&
      (!fitsUrl || fitsUrl(answered.pathname + answered.search)) &&
      (!css || page?.content.has(css)) &&
      (!contains || holdsPhrase(text) || holdsPhrase(page?.content.outline.text));
    return fits ? { kind: 'blocked', facts: { url: asked.href, rule: JSON.stringify(rule) } } : undefined;
  };
}

/** Gives a function that throws the failure for the first wall that it finds. */
export function wallGuard({ name, blocked }: SiteOptions & { name: string }): (answer: Answer) => void {
  const checks: Check[] = blocked ? [challenge, ...blocked.map(ruleCheck), signIn] : [];
  return (answer) => {
    for (const check of checks) {
      const doubt = check(answer);
      if (doubt) throw wallFailure(doubt, name);
    }
  };
}
