// A `request` hook often signs a URL. What it adds is sent, and then taken out of the response again, so that it reaches
// no row, key, link or archive, and a signature that is new each time does not make a page new each time.

import { mapValues } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import type { HttpRequest, HttpResponse } from '../../base/http.js';
import { createRedactor, REDACTED } from '../../base/secrets/redactor.js';
import { clueOf, spellings } from '../../base/secrets/spellings.js';
import { isCredentialName } from '../../config/credential-places.js';
import { withQuery } from '../../net/wire/query.js';
import { callHook, hookContext } from '../../sources/call-hook.js';
import type { HookOptions } from '../../sources/parse-hook.js';

/** Between two parameters of a URL: as it is, in HTML, or in JSON. */
const SEPARATOR = String.raw`(?:&amp;|&|\\u0026)`;
const LIKE_A_SIGNATURE = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{16})\S+$/i;
const [SPACE, QUOTATION_MARK] = [0x20, 0x22];

type Param = [name: string, value: string];

export interface HookedRequest {
  request: HttpRequest;
  /** The response as if the hook had left the URL alone. */
  withoutAdditions(response: HttpResponse): HttpResponse;
}

/** Takes the parameters out of each URL in a text, and masks their values where they stand alone. */
function withoutParams(text: string, params: readonly Param[]): string {
  const shortened = params.reduce((rest, [name, value]) => {
    const pair = spellings(`${name}=${value}`);
    const beforeAnother = new RegExp(`(?<=\\?)${pair}${SEPARATOR}`, 'g');
    const elsewhere = new RegExp(`(?:\\?|${SEPARATOR})${pair}(?![\\w%])`, 'g');
    return rest.replace(beforeAnother, '').replace(elsewhere, '');
  }, text);
  return createRedactor(params.map(([, value]) => [value, REDACTED])).data(shortened);
}

/** A URL holds no white space or quotation mark, so a stream can be cleaned in parts that end with one. */
async function* streamWithoutParams(stream: AsyncIterable<Buffer>, params: readonly Param[]): AsyncIterable<Buffer> {
  let unfinished: Buffer[] = [];
  for await (const chunk of stream) {
    const end = chunk.findLastIndex((byte) => byte <= SPACE || byte === QUOTATION_MARK) + 1;
    if (end > 0) {
      yield bodyWithoutParams(Buffer.concat([...unfinished, chunk.subarray(0, end)]), params);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end));
  }
  yield bodyWithoutParams(Buffer.concat(unfinished), params);
}

function bodyWithoutParams(body: Buffer, params: readonly Param[]): Buffer {
  const isInBody = params.some(([, value]) => body.includes(clueOf(value)));
  return isInBody ? Buffer.from(withoutParams(body.toString('latin1'), params), 'latin1') : body;
}

function additionsRemover(ownUrl: string, sentUrl: string): HookedRequest['withoutAdditions'] {
  if (sentUrl === ownUrl) return (response) => response;
  const own = new URL(ownUrl).searchParams;
  const added = [...new URL(sentUrl).searchParams].filter(([name, value]) => !own.has(name, value));
  // A record may rightly hold a value such as `lang=en`, so only a credential is taken out of the body.
  const secret = added.filter(([name, value]) => value && (isCredentialName(name) || LIKE_A_SIGNATURE.test(value)));
  const redirectedUrl = (url: string): string => {
    const params = new URL(url).searchParams;
    const repeated = added.filter(([name, value]) => params.has(name, value));
    return withQuery(
      url,
      repeated.map(([name]) => [name, own.getAll(name)]),
    );
  };
  return (response) => {
    const url = response.url === sentUrl ? ownUrl : redirectedUrl(response.url);
    if (secret.length === 0) return { ...response, url };
    return {
      ...response,
      url,
      headers: mapValues(response.headers, (value) => value && withoutParams(value, secret)),
      body: bodyWithoutParams(response.body, secret),
      ...(response.stream && { stream: streamWithoutParams(response.stream, secret) }),
    };
  };
}

/** `url` is the task's. */
export async function hookedRequest(options: HookOptions, own: HttpRequest, url: string): Promise<HookedRequest> {
  const { hooks, hookTimeout } = options;
  const { request: hook } = hooks;
  if (hook === undefined) return { request: own, withoutAdditions: (response) => response };
  const draft = { ...own, headers: { ...own.headers } };
  const changed = (await callHook('request', hookTimeout, () => hook(draft, hookContext(options, url)))) ?? draft;
  if (!URL.canParse(changed.url))
    throw new Failure('fatal', `The request hook gave a url that is none: ${`${changed.url}`.replace(/\?.*/s, '?…')}`);
  const headers = Object.entries(changed.headers ?? {}).map(([header, value]) => [header.toLowerCase(), String(value)]);
  const request = { ...own, ...changed, url: String(changed.url), headers: Object.fromEntries(headers) };
  return { request, withoutAdditions: additionsRemover(own.url, request.url) };
}
