// Asks an OAuth2 server for an access token (RFC 6749, sections 4.4 and 6, and RFC 7523).

import { decodeText } from '../../base/decode-text.js';
import { startOf } from '../../base/excerpt.js';
import { Failure, statusFailure } from '../../base/failures.js';
import type { HttpRequest, HttpResponse, Send } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import { basicAuthorization } from './basic.js';
import type { Grant } from './token-vault.js';

export interface OAuth2 {
  tokenUrl: string;
  clientId: string;
  clientSecret?: string | undefined;
  scope?: string | undefined;
  refreshToken?: string | undefined;
  params?: Record<string, string> | undefined;
}

export interface Client {
  auth: OAuth2;
  redactor: Redactor;
  fetch: Send;
}

const MAX_RESPONSE_BYTES = 256 * 1024;

/** How long to wait for a refresh. Its answer may hold a rotated refresh token, which cannot be asked for again. */
export const REFRESH_WAIT_MS = 5 * 60_000;

export async function requestGrant(client: Client, refreshToken: string | undefined, basic: boolean): Promise<Grant> {
  let answer = await ask(client, refreshToken, basic);
  // Servers take the secret in the body or in a header, and nothing says which.
  const refusedClient = [400, 401, 403].includes(answer.response.status) && answer.field('error') !== 'invalid_grant';
  if (refusedClient && client.auth.clientSecret !== undefined) {
    const other = await ask(client, refreshToken, !basic);
    if (other.field('access_token') || other.field('error') === 'invalid_grant') answer = other;
  }
  const advice =
    answer.field('error') === 'invalid_grant' && client.auth.refreshToken
      ? 'Authorise the client again, and put the new token in `auth.refreshToken`.'
      : 'Check `auth.tokenUrl`, `clientId`, `clientSecret` and `scope`.';
  return { ...grantIn(answer, advice), basic: answer.basic };
}

export async function exchangeAssertion(
  fetch: Send,
  url: string,
  assertion: string,
  params: Record<string, string> | undefined,
): Promise<Grant> {
  const form = new URLSearchParams({ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', ...params, assertion });
  const answer = await post(fetch, { url, headers: {} }, form);
  return { ...grantIn(answer, 'Check `auth.tokenUrl`, `privateKey`, `claims` and `params`.'), basic: false };
}

function grantIn(answer: Answer, advice: string): Omit<Grant, 'basic'> {
  const accessToken = answer.field('access_token');
  if (!accessToken || !/^[\x20-\x7e]+$/.test(accessToken)) throw refusal(answer, advice);
  const seconds = Number(answer.field('expires_in'));
  return {
    accessToken,
    refreshToken: answer.field('refresh_token'),
    lifetimeMs: seconds > 0 && Number.isFinite(seconds) ? seconds * 1000 : undefined,
  };
}

interface Answer {
  response: HttpResponse;
  field(name: string): string | undefined;
}

async function ask(
  { auth, redactor, fetch }: Client,
  refreshToken: string | undefined,
  basic: boolean,
): Promise<Answer & { basic: boolean }> {
  const form = new URLSearchParams({ grant_type: refreshToken ? 'refresh_token' : 'client_credentials' });
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(auth.params ?? {})) form.set(name, value);
  if (refreshToken) form.set('refresh_token', refreshToken);
  if (auth.scope) form.set('scope', auth.scope);
  if (basic) {
    const secret = encodeURIComponent(auth.clientSecret ?? '');
    headers.authorization = basicAuthorization(encodeURIComponent(auth.clientId), secret, redactor);
  } else {
    form.set('client_id', auth.clientId);
    if (auth.clientSecret) form.set('client_secret', auth.clientSecret);
  }
  const leastTimeout = refreshToken ? REFRESH_WAIT_MS : undefined;
  return { ...(await post(fetch, { url: auth.tokenUrl, headers, leastTimeout }, form)), basic };
}

async function post(fetch: Send, request: Omit<HttpRequest, 'method'>, form: URLSearchParams): Promise<Answer> {
  const response = await fetch({
    ...request,
    method: 'POST',
    headers: { accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded', ...request.headers },
    body: form.toString(),
    maxBodySize: MAX_RESPONSE_BYTES,
  });
  const fields = fieldsOf(decodeText(response.body).trim());
  const field = (name: string): string | undefined => {
    const value = fields[name];
    return (typeof value === 'string' || typeof value === 'number') && value !== '' ? String(value) : undefined;
  };
  return { response, field };
}

/** JSON as the RFC says, or a form as some servers still send. */
function fieldsOf(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    // It is not JSON, so it is read as a form.
    return Object.fromEntries(new URLSearchParams(text));
  }
}

/** Only the fields meant for people are quoted, since the rest of the body may hold a token. */
function refusal({ response, field }: Answer, advice: string): Failure {
  const said = startOf([field('error'), field('error_description')].filter(Boolean).join(': '));
  const kind = response.status < 300 && !said ? 'server' : statusFailure(response).kind;
  const what = `The token endpoint gave no access token (HTTP ${response.status}${said && `, ${JSON.stringify(said)}`}).`;
  return new Failure(kind, kind === 'fatal' ? `${what} ${advice}` : what);
}
