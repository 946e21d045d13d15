// Turns a browser's request into one for the request stack, and the stack's response into an answer for the browser.
import type { HttpResponse } from '../../../base/http.js';
import type { PageAnswer, PageRequest } from '../../../net/browser/renderer.js';

/** The wire sets these itself, or they would tell the server of a browser in place of the source's `user-agent`. */
const NOT_SENT = /^(host|connection|content-length|accept-encoding|user-agent|sec-ch-.*|proxy-.*)$/;
/** A script knows better than the config what it sends and what it wants back. */
const PAGE_DECIDES = new Set(['accept', 'content-type']);
/** These describe the bytes on the wire, or would have the browser make connections or reports of its own. */
const NOT_SHOWN =
  /^(content-(encoding|length|disposition)|transfer-encoding|connection|alt-svc|link|nel|report-to|reporting-endpoints|strict-transport-security)$/;

/** `configured` are the source's headers that this request is going to get. */
export function headersToSend({ headers }: PageRequest, configured: Record<string, string>): Record<string, string> {
  const isSent = (name: string): boolean => !NOT_SENT.test(name) && (PAGE_DECIDES.has(name) || !(name in configured));
  const sent = Object.fromEntries(Object.entries(headers).filter(([name]) => isSent(name)));
  return headers.cookie && configured.cookie ? { ...sent, cookie: `${configured.cookie}; ${headers.cookie}` } : sent;
}

/** With `hasJar`, the stack sends the cookies that scripts cannot read, so the browser is not given them. */
export function answerOf({ status, headers, body }: HttpResponse, hasJar: boolean): PageAnswer {
  const lines = Object.entries(headers).flatMap(([name, value = '']) =>
    NOT_SHOWN.test(name) ? [] : value.split('\n').map((line): [string, string] => [name, line]),
  );
  const isHidden = ([name, line]: [string, string]): boolean =>
    hasJar && name === 'set-cookie' && /;\s*httponly/i.test(line);
  return { status, headers: lines.filter((line) => !isHidden(line)), body: body.toString('base64') };
}
