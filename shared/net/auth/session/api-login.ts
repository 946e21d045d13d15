// `auth.type: login`: one request gives a token or cookies, which then go with every request.
import type { HttpRequest, HttpResponse } from '../../../base/http.js';
import { isJsonObject, stringifyJson, toJson } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import type { Wrap } from '../../layer.js';
import { withJar } from '../../layers/cookie-jar.js';
import { withQuery } from '../../wire/query.js';
import { type AuthContext, withHeader } from '../auth-type.js';
import { renewingLayer } from '../current-token.js';
import type { LoginAuth } from '../login-options.js';
import { loginClient, loginError, placeOf } from './login-client.js';
import { jsonIn, signOfRefusal } from './refused-login.js';
import { type Login, LoginRefused, type Session, sharedSession } from './shared-session.js';

const ADVICE = 'Check `auth.request`.';
const MOST_FIELDS_NAMED = 10;

function bodyOf({ json, form, body }: LoginAuth['request']): { type: string; text: string } | undefined {
  if (form) return { type: 'application/x-www-form-urlencoded', text: new URLSearchParams(form).toString() };
  if (json !== undefined) return { type: 'application/json', text: stringifyJson(toJson(json)) };
  return body === undefined ? undefined : { type: 'text/plain; charset=utf-8', text: body };
}

function loginRequest({ request }: LoginAuth): HttpRequest {
  const body = bodyOf(request);
  const params = Object.entries(request.params).map(([name, value]) => [name, [value]] as const);
  const headers = { accept: 'application/json, */*', ...(body && { 'content-type': body.type }), ...request.headers };
  return { url: withQuery(request.url, params), method: request.method, headers, body: body?.text };
}

function tokenIn(response: HttpResponse, tokenPath: string): string {
  const refused = (what: string): Error =>
    new LoginRefused(`The login at ${placeOf(response.url)} ${what}. Check \`auth.request\` and \`auth.tokenPath\`.`);
  const body = jsonIn(response);
  if (body === undefined) throw refused(`gave no JSON (HTTP ${response.status})`);
  const token = compilePath(tokenPath).get(body);
  if (typeof token === 'string' && /^[\x20-\x7e]+$/.test(token)) return token;
  const fields = isJsonObject(body) ? Object.keys(body).slice(0, MOST_FIELDS_NAMED).join(', ') : '';
  throw refused(`gave no token at ${tokenPath}${fields && `; its reply has ${fields}`}`);
}

export function loginLayer(auth: LoginAuth, context: AuthContext): Wrap {
  const { request, tokenPath, header = 'authorization', renewOn } = auth;
  const prefix = auth.prefix ?? (auth.header === undefined ? 'Bearer' : '');

  async function logIn(): Promise<Login<string | null>> {
    const client = loginClient(request.url, context);
    const { first, last } = await client.send(loginRequest(auth));
    // With cookies, the page that a login leads on to need not exist.
    const judged = tokenPath === undefined && client.cookies.length > 0 ? first : last;
    if (judged.status >= 400) throw loginError(judged, ADVICE);
    if (tokenPath !== undefined) return { cookies: client.cookies, details: tokenIn(last, tokenPath) };
    const at = `The login at ${placeOf(request.url)}`;
    const sign = await signOfRefusal(request.url, { first, last }, context);
    if (sign !== undefined) throw new LoginRefused(`${at} was refused: ${sign}. ${ADVICE}`);
    if (client.cookies.length === 0)
      throw new LoginRefused(`${at} set no cookie. If its reply holds a token, set \`auth.tokenPath\`.`);
    // A cookie alone does not show that the password was right, so the login counts as refused until a request is taken.
    return { cookies: client.cookies, details: null, doubt: `${at} set cookies that the API refuses. ${ADVICE}` };
  }

  const sessions = sharedSession(
    { account: [request, tokenPath ?? null], url: request.url, restsOnCookies: tokenPath === undefined, logIn },
    context,
  );

  function withSession(plain: HttpRequest, { jar, details: token }: Session<string | null>): HttpRequest {
    if (token === null) return withJar(plain, jar);
    context.redactor.learn(token);
    const value = prefix && !token.startsWith(`${prefix} `) ? `${prefix} ${token}` : token;
    context.redactor.learn(value.slice(value.indexOf(' ') + 1));
    return withJar(withHeader(plain, header, value), jar);
  }

  async function confirm(token: string): Promise<void> {
    const session = await sessions.open(token);
    if (session.doubt === undefined) return;
    session.doubt = undefined;
    await sessions.confirm();
  }

  return (next, attempt) => {
    // robots.txt is shared among sources, and is read as any visitor would read it.
    if (attempt.isShared) return next;
    const withToken = async (plain: HttpRequest, token: string): Promise<HttpRequest> =>
      withSession(plain, await sessions.open(token));
    return renewingLayer(sessions.tokensFor(attempt), withToken, { renewOn, onTaken: confirm })(next);
  };
}
