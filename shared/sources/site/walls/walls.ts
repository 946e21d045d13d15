// A wall is what answers in a page's place. Each check here judges one response; repeated-text.ts judges many together.
import type { Doubt } from '../../../base/doubts/doubt.js';
import { isGone } from '../../../base/failures.js';
import type { ResponseHead } from '../../../base/http.js';
import type { PageContent } from '../../../formats/html/page.js';
import { challengeHeaderOf } from '../../../net/wire/challenge-header.js';
import { contentTypeOf } from '../../../net/wire/content-type.js';
import type { LastReading } from '../../source.js';
import { decodeMark, type TextMark } from '../../text-mark.js';
import { wallFailure } from '../../wall-failure.js';
import { pathMatcher } from '../globs.js';
import type { BlockedRule, SiteOptions } from '../schema.js';
import { isSignInPage, isSignInUrl, isSignInWithWayBack } from './sign-in.js';

/** What is known of an answer. A redirect that is not followed has only its URL. */
export interface Answer {
  asked: URL;
  answered: URL;
  last: LastReading | undefined;
  /** It was redirected out of scope, so a challenge there is another site's. */
  isOutside?: boolean;
  /** It is a start URL, to which `follow.exclude` does not apply. */
  isStart?: boolean;
  /** With `--accept`. */
  accepts?: boolean | undefined;
  head?: ResponseHead;
  text?: string;
  page?: { content: PageContent; before: TextMark | undefined; now: TextMark };
}

type Check = (answer: Answer) => Doubt | undefined;

/** The types in which gateways and frameworks report trouble. A page that became a PDF or an image met no wall. */
const MESSAGE_TYPE = /[/+]json$|^text\/plain$/;
const MESSAGE_FILE = /\.(json|txt|md)$/i;

export const gaveSomething = (last: LastReading | undefined): boolean => Boolean(last?.records || last?.links);

export function challenge({ asked, head, isOutside }: Pick<Answer, 'asked' | 'head' | 'isOutside'>): Doubt | undefined {
  const header = head && challengeHeaderOf(head);
  if (isOutside || (header === undefined && head?.status !== 202)) return undefined;
  const sign = header ? `the header ${header}, with HTTP ${head?.status}` : 'HTTP 202';
  return { kind: 'challenge', facts: { url: asked.href, sign } };
}

function signIn({ asked, answered, isStart, last, head, page }: Answer): Doubt | undefined {
  if (!gaveSomething(last)) return undefined;
  // A 404 from another origin, or from the site's own sign-in address, says nothing of the page that was asked for.
  const isAboutAnother = (): boolean => asked.origin !== answered.origin || isSignInWithWayBack(answered, asked);
  const isRefused = head === undefined || [401, 403].includes(head.status) || (isGone(head.status) && isAboutAnother());
  const isWall =
    page?.before && head && head.status < 300
      ? isSignInPage({ asked, answered, ...page.content, before: page.before, now: page.now })
      : isRefused && asked.href !== answered.href && isSignInUrl(answered, asked);
  // The query of a sign-in page may hold a token.
  const at = asked.href === answered.href ? undefined : answered.origin + answered.pathname;
  return isWall ? { kind: 'sign-in', facts: { url: asked.href, at, isStart } } : undefined;
}

/** Finds a success that is empty, JSON or plain text, where an HTML page gave records or links before. */
function notAPage({ asked, answered, isStart, isOutside, accepts, last, head, text, page }: Answer): Doubt | undefined {
  if (!head || head.status >= 300 || isOutside || !gaveSomething(last) || !decodeMark(last?.text)) return undefined;
  const url = asked.href;
  if (page) {
    const isNewlyBlank = page.before?.digest !== page.now.digest && text?.trim() === '';
    return isNewlyBlank ? { kind: 'not-a-page', facts: { url, isStart } } : undefined;
  }
  const { type } = contentTypeOf(head);
  const isMessage = head.status === 204 || type === undefined || MESSAGE_TYPE.test(type);
  if (accepts || !isMessage || MESSAGE_FILE.test(answered.pathname)) return undefined;
  const answer = head.status === 204 ? 'HTTP 204' : (type ?? 'a body of no type');
  return { kind: 'not-a-page', facts: { url, answer } };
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
  const checks: Check[] = blocked ? [challenge, ...blocked.map(ruleCheck), signIn, notAPage] : [];
  return (answer) => {
    for (const check of checks) {
      const doubt = check(answer);
      if (doubt) throw wallFailure(doubt, name);
    }
  };
}
