// One login for the whole fleet. A session is kept as a shared token (`shared-token.ts`), whose text is the session's
// JSON, so it has that token's lease and encryption.
//
// Sites lock an account after a few wrong passwords. So a row counts each run's logins that were not seen to work, and
// only the holder of the lease adds to it.
import { scryptSync } from 'node:crypto';
import { Failure } from '../../../base/failures.js';
import { canonicalJson } from '../../../base/records/fingerprint.js';
import { toJson } from '../../../base/records/json.js';
import { changeRow, readRow } from '../../../store/change-row.js';
import { loginTriesKey } from '../../../store/layout.js';
import type { Attempt } from '../../layer.js';
import { type CookieJar, cookieJar } from '../../layers/cookie-jar.js';
import type { AuthContext } from '../auth-type.js';
import { type CurrentToken, currentToken } from '../current-token.js';
import { sharedToken } from '../shared-token.js';
import { createVault, type Grant } from '../token-vault.js';
import { isSecretCookie } from './secret-cookie.js';

const MAX_TRIES_A_RUN = 2;
/** Cookies can lapse with no sign but a page that shows less, so a run takes none that are older than this. */
const MAX_COOKIE_AGE_MS = 10 * 60_000;
/** A server may change a cookie with every response, and each value that is learnt makes masking slower. */
const MAX_LEARNT_COOKIES = 50;

/** A response's URL, and its `Set-Cookie` lines. */
export type SetCookies = [url: string, lines: string];

/** The server said no to the credentials, as opposed to giving no answer. */
export class LoginRefused extends Error {}

export interface Login<Details> {
  cookies: SetCookies[];
  details: Details;
  /** Present if nothing shows that the login worked. It is what to report if no page then opens. */
  doubt?: string | undefined;
}

export interface Session<Details> extends Login<Details> {
  madeAt: number;
  /** The login's cookies, and those that this worker has been sent since. */
  jar: CookieJar;
}

export interface SessionOptions<Details> {
  /** The settings that decide whose session it is, password included. */
  account: unknown;
  url: string;
  /** Whether the cookies alone are the session. */
  restsOnCookies: boolean;
  logIn(): Promise<Login<Details>>;
}

export interface SharedSession<Details> {
  /** The tokens for one attempt. Each stands for a session. */
  tokensFor(attempt: Attempt): CurrentToken;
  open(token: string): Promise<Session<Details>>;
  /** Notes that the last login worked after all, so that it does not count as a refused one. */
  confirm(): Promise<void>;
}

interface TriesRow {
  /** When the run began. */
  run: number;
  count: number;
  message: string;
}

export const runStartOf = ({ runStartedAt, walk }: Attempt): number => runStartedAt ?? walk;

export function sharedSession<Details>(
  { account, url, restsOnCookies, logIn }: SessionOptions<Details>,
  { source, store, redactor }: AuthContext,
): SharedSession<Details> {
  const settings = canonicalJson(toJson(account));
  // A password is easier to guess than a key, so each guess against a copy of the table is made costly.
  const vault = createVault(scryptSync(settings, url, 32), `session ${url}`);
  const triesKey = loginTriesKey(vault.key, source);
  let run = 0;
  let latest: { token: string; session: Promise<Session<Details>> } | undefined;

  async function confirm(): Promise<void> {
    await changeRow<TriesRow>(store, triesKey, (row) => (row?.count ? { ...row, count: 0 } : undefined));
  }

  async function countTry(message: string): Promise<void> {
    const before = (await readRow<TriesRow>(store, triesKey))?.value;
    const count = before?.run === run ? before.count + 1 : 1;
    await changeRow<TriesRow>(store, triesKey, () => ({ run, count, message: redactor.text(message) }));
  }

  async function request(): Promise<Grant> {
    for (;;) {
      const tries = (await readRow<TriesRow>(store, triesKey))?.value;
      if (tries?.run === run && tries.count >= MAX_TRIES_A_RUN)
        throw new Failure('fatal', `${tries.message} It was tried twice, and is not tried again in this run.`);
      try {
        const login = await logIn();
        await (login.doubt ? countTry(login.doubt) : confirm());
        return { accessToken: JSON.stringify({ ...login, madeAt: store.clock.now() }), basic: false };
      } catch (error) {
        if (!(error instanceof LoginRefused)) throw error;
        await countTry(error.message);
      }
    }
  }

  function learningJar(): CookieJar {
    const jar = cookieJar();
    const learnt = new Set<string>();
    return {
      header: jar.header,
      keep(from, lines) {
        for (const [, name = '', value = ''] of lines.matchAll(/^([^=;\n]*)=\s*"?([^";\n]+)/gm)) {
          const isSecret = isSecretCookie(name, value);
          if (!isSecret || learnt.size >= MAX_LEARNT_COOKIES || settings.includes(JSON.stringify(value))) continue;
          learnt.add(value);
          redactor.learn(value);
        }
        return jar.keep(from, lines);
      },
    };
  }

  async function restore(token: string): Promise<Session<Details>> {
    const session: Session<Details> = { ...JSON.parse(token), jar: learningJar() };
    for (const [from, lines] of session.cookies) await session.jar.keep(from, lines);
    return session;
  }

  function open(token: string): Promise<Session<Details>> {
    if (latest?.token !== token) latest = { token, session: restore(token) };
    return latest.session;
  }

  const tokens = currentToken(sharedToken({ vault, scope: 'session', request }, store), store.clock);

  return {
    open,
    confirm,
    tokensFor: (attempt) => ({
      ...tokens,
      async get(rejected) {
        run = runStartOf(attempt);
        const token = await tokens.get(rejected);
        const isOld = restsOnCookies && (await open(token)).madeAt < run - MAX_COOKIE_AGE_MS;
        return isOld ? tokens.get(token) : token;
      },
    }),
  };
}
