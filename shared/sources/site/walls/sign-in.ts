// Tells a sign-in page by its structure, which is the same in every language.
import type { Outline } from '../../../formats/html/outline.js';
import type { ResolveUrl } from '../../../formats/html/resolve-url.js';
import { hasOtherWords, isShorter, type TextMark } from '../../text-mark.js';

/** A page with more text than this outside its links and its form has content of its own, and is no sign-in page. */
const MOST_PROSE = { served: 400, redirected: 1_500 };
/** OAuth, SAML, WS-Federation and CAS. */
const SINGLE_SIGN_ON = /[?&](redirect_uri|SAMLRequest|wtrealm)=|\/login\?service=/i;
const SIGN_IN_PATH = /[/:]((user|wp)[-_]?)?(log[-_]?[io]n|sign[-_]?in|sso)(\.\w+|\/)?$/i;
const SIGN_IN_HOST = /^(login|signin|sso|auth|idp)\./;
/** Frameworks name this parameter in English, whatever the site's language. */
const RETURN_PARAM = /return|redirect(?!ed|.?from)|next|continue|dest|back|goto|came_?from/i;

const plain = (text: string): string => text.toLowerCase().replace(/[_+ ]/g, ' ');

/** Whether `url` carries the way back to `page`, as in `/login?next=/docs/a` or `?returnto=Main+Page`. */
function leadsBackTo(url: URL, page: URL): boolean {
  const path = new URLSearchParams(`path=${page.pathname}`).get('path') ?? '';
  const names = [path, page.pathname, ...page.searchParams.values()].map(plain);
  return [...url.searchParams].some(([param, value]) => {
    if (!RETURN_PARAM.test(param) || value === '' || page.searchParams.has(param)) return false;
    const target = plain(URL.parse(value)?.host ? new URL(value).pathname : (value.split('?')[0] as string));
    return names.some((name) => name === target || name.endsWith(`/${target}`));
  });
}

const hasSignInPath = ({ hostname, pathname, search }: URL): boolean =>
  SIGN_IN_PATH.test(pathname) || SIGN_IN_HOST.test(hostname) || /UserLogin/i.test(search);

/** Whether a redirect from `page` to `url` is one to a sign-in page, as far as the URL alone shows. */
export function isSignInUrl(url: URL, page: URL): boolean {
  return (
    SINGLE_SIGN_ON.test(url.pathname + url.search) ||
    leadsBackTo(url, page) ||
    (hasSignInPath(url) && !hasSignInPath(page))
  );
}

/** Stricter than `isSignInUrl`: an error page may carry the way back too, and a page may move to a path like `/sso`. */
export const isSignInWithWayBack = (url: URL, page: URL): boolean => hasSignInPath(url) && leadsBackTo(url, page);

export interface SignInEvidence {
  asked: URL;
  answered: URL;
  outline: Outline;
  resolve: ResolveUrl;
  before: TextMark;
  now: TextMark;
}

/** Whether a sign-in page stands where a page of another kind stood before. */
export function isSignInPage({ asked, answered, outline, resolve, before, now }: SignInEvidence): boolean {
  const hasMoved = asked.origin !== answered.origin || asked.pathname !== answered.pathname;
  const hasNewHeadline = before.headline !== now.headline;
  const lostItsText = hasOtherWords(before, now) || (hasNewHeadline && (hasMoved || isShorter(before, now)));
  if (!lostItsText || before.digest === now.digest) return false;
  if (outline.proseLength > MOST_PROSE[hasMoved ? 'redirected' : 'served']) return false;
  if (outline.hasSignInForm && !before.hasSignInForm) return true;
  if (!hasNewHeadline) return false;
  if (hasMoved)
    return (outline.hasSignInForm || outline.proseLength <= MOST_PROSE.served) && isSignInUrl(answered, asked);
  // A private wiki has no form: it says one sentence, with a link to sign in and come back.
  const isWayBack = (url: URL | undefined): boolean => url !== undefined && leadsBackTo(url, asked);
  return isShorter(before, now) && outline.queryLinks.some((href) => isWayBack(resolve(href)));
}
