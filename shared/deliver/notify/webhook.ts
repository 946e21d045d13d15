// Requests to the URL of `notify`. That URL is a credential, so no error here holds any part of it.
import { messageOf } from '../../base/errors.js';
import type { HttpRequest, HttpResponse } from '../../base/http.js';
import type { Notify } from '../../base/options/notify.js';
import type { Redactor, SourceOptions } from '../../base/options/source-options.js';
import { REDACTED } from '../../base/secrets/redactor.js';
import { VERSION } from '../../base/version.js';
import { envProxy } from '../../net/layers/env-proxy.js';
import { askedWait } from '../../net/layers/throttling.js';
import { createTransport } from '../../net/wire/transport.js';
import type { Clock } from '../../store/ports/clock.js';

const LIMITS = { timeout: 10_000, maxBodySize: 2 ** 20 };
/** A webhook that is busy is tried again at once, after these waits or those that it asks for. */
const RETRY_MS = [200, 1_000];
const LONGEST_WAIT_MS = 10_000;

export type NotifyingSource = Pick<SourceOptions, 'name' | 'proxies'> & { notify: Notify };

/** The response, or why there was none. A redirect is not followed, since the headers are for this URL alone. */
async function ask(
  source: NotifyingSource,
  redactor: Redactor,
  request: HttpRequest,
): Promise<HttpResponse | { error: string }> {
  const transport = createTransport();
  const direct = transport.sender({ ...LIMITS, isNamed: () => true });
  const send = envProxy({ options: source, redactor })?.(direct) ?? direct;
  try {
    const headers = { 'user-agent': `weir/${VERSION}`, ...request.headers };
    return await send({ ...request, headers, wantsBody: () => false });
  } catch (error) {
    // Some services put the secret in the host's name.
    return { error: redactor.text(messageOf(error)).replaceAll(new URL(request.url).hostname, REDACTED) };
  } finally {
    await transport.close();
  }
}

export interface Post {
  /** The same for each repeat of one notification. */
  id: string;
  body: string;
}

/** Gives nothing if the webhook accepted the notification, and otherwise the reason. */
export async function postToWebhook(
  source: NotifyingSource,
  { id, body }: Post,
  { clock, redactor, signal }: { clock: Clock; redactor: Redactor; signal: AbortSignal },
): Promise<string | undefined> {
  const url = new URL(source.notify.url).href;
  const headers = { 'content-type': 'application/json', 'idempotency-key': id, ...source.notify.headers };
  for (let tries = 0; ; tries++) {
    const response = await ask(source, redactor, { url, method: 'POST', headers, body });
    if ('error' in response) return response.error;
    const { status } = response;
    if (status >= 200 && status < 300) return undefined;
    const refusal = `The webhook answered HTTP ${status}${status >= 300 && status < 400 ? ', a redirect' : ''}.`;
    const usualMs = status === 429 || status >= 500 ? RETRY_MS[tries] : undefined;
    const waitMs = usualMs && (askedWait(response) || usualMs);
    if (!waitMs || waitMs > LONGEST_WAIT_MS) return refusal;
    await clock.sleep(waitMs, signal);
    if (signal.aborted) return refusal;
  }
}

/** Asks the root of the webhook's host, with no credential, so that nothing is posted. Gives the reason if it is silent. */
export async function reachWebhook(source: NotifyingSource, redactor: Redactor): Promise<string | undefined> {
  const response = await ask(source, redactor, {
    url: new URL('/', source.notify.url).href,
    method: 'HEAD',
    headers: {},
  });
  return 'error' in response ? response.error : undefined;
}
