// `auth.type: form`: sends the fleet's session with each request, and logs in again when a page leads back to the form.
import { LRUCache } from 'lru-cache';
import { Failure, Postponed, Skipped } from '../../../base/failures.js';
import type { HttpRequest, HttpResponse, ResponseHead } from '../../../base/http.js';
import type { Wrap } from '../../layer.js';
import { withJar } from '../../layers/cookie-jar.js';
import { isRedirect, targetOf } from '../../layers/redirects.js';
import type { AuthContext } from '../auth-type.js';
import { MAX_RESENDS } from '../current-token.js';
import type { FormAuth } from '../form-options.js';
import { isSignOut } from '../sign-out.js';
import { formCheck } from './form-check.js';
import { offersSignOut, submitForm } from './form-login.js';
import { placeOf } from './login-client.js';
import { runStartOf, type Session, sharedSession } from './shared-session.js';

/** Some sites show the form with a 403, whose body a source would not read. */
function withErrorPage(request: HttpRequest): HttpRequest {
  const wantsBody = (head: ResponseHead): boolean => head.status === 403 || (request.wantsBody?.(head) ?? true);
  return { ...request, wantsBody };
}

export async function formLayer(auth: FormAuth, context: AuthContext): Promise<Wrap> {
  const readForms = await context.loadFormReader();
  const logIn = (): ReturnType<typeof submitForm> => submitForm(auth, readForms, context);
  const sessions = sharedSession({ account: auth.fields, url: auth.url, restsOnCookies: true, logIn }, context);
  const lookForForm = formCheck(auth.url, readForms, context);
  /** The pages that led to the form. When one of them opens, the login is known to have worked. */
  const turnedAway = new LRUCache<string, true>({ max: 100 });
  /** A new login did not make a sign-in box go away, so this site shows it to members too. */
  let boxStays = false;

  const showsSignOut = (response: HttpResponse): boolean =>
    /(log|sign).{0,3}o(ut|ff)/i.test(response.body.toString('latin1')) && offersSignOut(readForms(response));

  /** Whether the response shows that the login works. If that was in doubt, the fleet is told. */
  async function confirms(page: string, response: HttpResponse, session: Session<unknown>): Promise<boolean> {
    if (response.status >= 300 && response.status !== 304) return false;
    if (!turnedAway.delete(page) && !(session.doubt && showsSignOut(response))) return false;
    if (session.doubt) await sessions.confirm();
    session.doubt = undefined;
    return true;
  }

  const closedPage = (page: string, { doubt }: Session<unknown>): Failure =>
    new Failure(
      'empty',
      `${page} leads to the sign-in form at ${placeOf(auth.url)} even after a new login. ` +
        `${doubt ? 'Check `auth.fields`. ' : ''}If this account may not see the page, add it to \`follow.exclude\`.`,
    );

  /** A redirect may have been one that only strangers get, so with a new session the task starts from its own URL. */
  const startAgain = (): Postponed =>
    new Postponed(context.store.clock.now(), 'The session had ended, and is renewed.');

  return (next, attempt) => {
    // robots.txt is shared among sources, and is read as any visitor would read it.
    if (attempt.isShared) return next;
    const tokens = sessions.tokensFor(attempt);
    /** The page whose redirects are being followed, where the last one leads, and the session that got it. */
    let chain: { page: string; leadsTo: string; token: string } | undefined;

    return async (request) => {
      const { pathname, search } = new URL(request.url);
      if (isSignOut(pathname + search)) throw new Skipped('outOfScope');
      const earlier = chain?.leadsTo === request.url ? chain : undefined;
      const page = earlier?.page ?? request.url;
      let token = await tokens.get();
      if (earlier && earlier.token !== token) throw startAgain();
      for (let resends = 0; ; resends++) {
        const session = await sessions.open(token);
        const response = await next(withJar(withErrorPage(request), session.jar));
        const sighting = await lookForForm(response, session);
        const mayRenew = resends < MAX_RESENDS && tokens.isWorthRenewing(token);
        if (sighting === 'box' && resends > 0) boxStays = true;
        // Many sites show the form's own page to members too. It proves nothing of a session that this run made.
        const isSignedOut =
          sighting === 'wall' ||
          (sighting === 'box' && !boxStays) ||
          (sighting === 'form' && resends === 0 && session.madeAt < runStartOf(attempt));
        if (!isSignedOut) {
          if (!sighting && (await confirms(page, response, session))) tokens.worked();
          chain = isRedirect(response) ? { page, leadsTo: targetOf(response, request.url).href, token } : undefined;
          return response;
        }
        if (!mayRenew) throw closedPage(page, session);
        turnedAway.set(page, true);
        token = await tokens.get(token);
        if (earlier && sighting === 'wall') throw startAgain();
      }
    };
  };
}
