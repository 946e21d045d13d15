// Answers the requests of one rendered page through the request stack, and notes those that fail.
//
// A redirect is handed to the browser and not followed here. The browser then applies its rules on origins to each hop,
// and each hop comes back as a request of its own.
import pLimit from 'p-limit';
import { getPublicSuffix } from 'tough-cookie';
import { Failure, Postponed, Skipped, Throttled } from '../../../base/failures.js';
import type { HttpResponse, Send } from '../../../base/http.js';
import type { Redactor } from '../../../base/options/source-options.js';
import type { FailedRequest, RenderRequest } from '../../../base/rendering.js';
import { repeatKeyOf } from '../../../net/browser/activity.js';
import type { AnswerRequest, PageAnswer, PageRequest } from '../../../net/browser/renderer.js';
import type { PageOwnRequest } from '../../../net/layer.js';
import { isRedirect, MAX_REDIRECTS } from '../../../net/layers/redirects.js';
import { challengeHeaderOf } from '../../../net/wire/challenge-header.js';
import { declaredEncoding } from '../../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../../net/wire/content-type.js';
import { harmlessHeaders } from '../../../net/wire/harmless-headers.js';
import type { SourceRuntime } from '../../context/source-runtime.js';
import { hookedRequest } from '../request-hook.js';
import type { ScriptCache } from './script-cache.js';
import { answerOf, headersToSend } from './translate.js';

/** As in a browser, so that one page cannot fill its host's line. */
export const REQUESTS_AT_ONCE = 6;
const MAX_REQUESTS = 2_000;
const MAX_BYTES = 256 * 2 ** 20;
const MOST_REPORTED = 20;

export interface PageSetting {
  runtime: SourceRuntime;
  redactor: Redactor;
  request: RenderRequest;
  send: Send;
  scripts: ScriptCache;
  /** Whether the page may go on to this URL, as it could by a redirect. It may throw a `Failure`. */
  mayGoTo(url: string): boolean;
  /** Holds back a host that has asked for quiet. */
  hold(refusal: Throttled): Promise<unknown>;
  /** Aborts when the page has ended. Aborting it ends the page, with that reason as the task's error. */
  ending: AbortController;
}

export interface PageRequests {
  answer: AnswerRequest;
  /** The last document that the tab loaded. */
  document(): HttpResponse;
  /** Counts the requests that are still open as failed, and these streams too. */
  failed(streams: string[]): FailedRequest[];
}

const siteOf = (url: string): string => {
  const { hostname } = new URL(url);
  return getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true }) ?? hostname;
};

function reasonOf(error: Failure | Skipped | Throttled | Postponed): string {
  if (!(error instanceof Skipped)) return error.message;
  return error.outcome === 'robots' ? 'robots.txt forbids it' : 'it would end the session';
}

export function pageRequests({
  runtime,
  redactor,
  request,
  send,
  scripts,
  mayGoTo,
  hold,
  ending,
}: PageSetting): PageRequests {
  const { options, source } = runtime;
  const { origins } = source.traits;
  const hasJar = options.cookies;
  const inTurn = new Map<string, ReturnType<typeof pLimit>>();
  const problems = new Map<string, FailedRequest>();
  const sent = new Set<string>();
  let { document } = request;
  let [requests, bytes, navigations] = [0, 0, 0];

  const isOwn = (url: string): boolean => siteOf(url) === siteOf(document.url) || origins.includes(new URL(url).origin);
  const holdsSecret = (text: string): boolean => redactor.data(text) !== text;
  const isBlocked = (url: string): boolean => request.block.some((part) => url.includes(part));

  function problemOf(url: string, reason: string, isTransient: boolean): FailedRequest {
    const shown = redactor.text(url).replace(/\?.*/s, '').slice(0, 200);
    return { url: shown, reason: redactor.text(reason).slice(0, 200), isOwn: isOwn(url), isTransient };
  }

  async function fetchFor(asked: PageRequest): Promise<HttpResponse> {
    const { url, method, body } = asked;
    const { host, origin } = new URL(url);
    // Otherwise a page on any other origin in scope could use the source's credentials, and read what they open.
    const isAnonymous = !origins.includes(new URL(document.url).origin);
    const isTrusted = !isAnonymous && origins.includes(origin);
    const headers = headersToSend(asked, isTrusted ? options.headers : harmlessHeaders(options.headers));
    if (!origins.includes(origin) && origin !== new URL(document.url).origin) {
      // The browser adds these two by itself, so the request can do without them.
      for (const name of ['referer', 'cookie']) if (holdsSecret(headers[name] ?? '')) delete headers[name];
      if ([url, body ?? '', ...Object.values(headers)].some(holdsSecret))
        throw new Failure('fatal', "it would take one of the source's credentials to another origin");
    }
    const own = { url, method, headers, body };
    const hooked = isTrusted ? await hookedRequest(options, own, document.url) : undefined;
    const outgoing: PageOwnRequest = { ...(hooked?.request ?? own), fromPage: { isAnonymous } };
    const limit = inTurn.get(host) ?? pLimit(REQUESTS_AT_ONCE);
    inTurn.set(host, limit);
    const response = await limit(() => {
      ending.signal.throwIfAborted();
      return send(outgoing);
    });
    bytes += response.body.length;
    if (bytes > MAX_BYTES) ending.abort(new Failure('fatal', `The page loaded more than ${MAX_BYTES / 2 ** 20} MB.`));
    return hooked?.withoutAdditions(response) ?? response;
  }

  /** The browser is told the encoding that Weir would read the page in, so that rendering changes no letter. */
  function showDocument(response: HttpResponse): PageAnswer {
    document = response;
    problems.clear();
    sent.clear();
    const type = contentTypeOf(response).type ?? 'text/html';
    const charset = options.encoding ?? declaredEncoding(response);
    const headers = { ...response.headers, 'content-type': `${type}; charset=${charset}` };
    return answerOf({ ...response, headers }, hasJar);
  }

  async function navigate(asked: PageRequest): Promise<PageAnswer | undefined> {
    if (++navigations > MAX_REDIRECTS)
      throw new Failure('fatal', `The page's scripts redirected it more than ${MAX_REDIRECTS} times.`);
    if (!mayGoTo(asked.url)) throw new Skipped('outOfScope');
    const response = await fetchFor(asked);
    if (isRedirect(response)) return answerOf(response, hasJar);
    // A browser would download such a response, and stay on the page.
    if (response.status === 204 || !isHtml(contentTypeOf(response), response.body)) return undefined;
    return showDocument(response);
  }

  async function load(asked: PageRequest): Promise<PageAnswer | undefined> {
    const { kind, url, method, headers } = asked;
    // Only the page's own document is read, so another origin's frame, which is mostly an advert, is of no use.
    if (isBlocked(url) || (kind === 'frame' && new URL(url).origin !== new URL(document.url).origin)) return undefined;
    const name = repeatKeyOf(asked);
    const note = (reason: string, isTransient: boolean): void => {
      if (kind === 'script' || kind === 'data') problems.set(name, problemOf(url, reason, isTransient));
    };
    const fetchAnswer = async (): Promise<PageAnswer> => answerOf(await fetchFor(asked), hasJar);
    const isShared = (kind === 'script' || kind === 'style') && method === 'GET';
    // A poll that is under way has not failed, and a retry that is under way has not made up for its failure.
    if (!sent.has(name)) note('it had no answer when the page was read', false);
    sent.add(name);
    try {
      const key = `${new URL(document.url).origin} ${headers.origin} ${url}`;
      const answer = await (isShared ? scripts(key, fetchAnswer) : fetchAnswer());
      if (challengeHeaderOf({ url, ...answer, headers: Object.fromEntries(answer.headers) }))
        note('a bot challenge', true);
      else if (answer.status >= 400) note(`HTTP ${answer.status}`, answer.status >= 500 || answer.status === 408);
      else problems.delete(name);
      return answer;
    } catch (error) {
      // If the page's own site cannot be asked now, the task waits. If a third party cannot, only its request fails.
      const isOthersWait = (error instanceof Throttled || error instanceof Postponed) && !isOwn(url);
      if (!(error instanceof Failure || error instanceof Skipped || isOthersWait)) throw error;
      if (error instanceof Throttled) await hold(error);
      note(reasonOf(error), !(error instanceof Skipped) && !(error instanceof Failure && error.kind === 'fatal'));
      return undefined;
    }
  }

  return {
    async answer(asked) {
      try {
        if (++requests > MAX_REQUESTS) throw new Failure('fatal', `The page sent more than ${MAX_REQUESTS} requests.`);
        if (asked.kind === 'start') return showDocument(request.document);
        return await (asked.kind === 'page' ? navigate(asked) : load(asked));
      } catch (error) {
        ending.abort(error);
        return undefined;
      }
    },
    document: () => document,
    failed(streams) {
      const closed = streams.filter((url) => !isBlocked(url)).map((url) => problemOf(url, 'streams are closed', false));
      const weight = ({ isOwn: own, isTransient }: FailedRequest): number => 2 * Number(own) + Number(isTransient);
      return [...problems.values(), ...closed].sort((a, b) => weight(b) - weight(a)).slice(0, MOST_REPORTED);
    },
  };
}
