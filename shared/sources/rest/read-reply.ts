// From a response to its parsed body, by way of the `parse` hook and the `responses` rules.

import { decodeText, lostBytes } from '../../base/decode-text.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure, statusFailure, Throttled } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { partLimit } from '../../base/part-limits.js';
import { type JsonValue, parseJson, stringifyJson } from '../../base/records/json.js';
import { parseJsonBody } from '../../formats/data/document.js';
import { encodingOf, misfit } from '../../formats/data/formats.js';
import { askedWait } from '../../net/layers/throttling.js';
import { HookLeft } from '../call-hook.js';
import { type HookOptions, runParseHook } from '../parse-hook.js';
import { ruleMatcher, type Seen } from './rules.js';
import type { ResponseRule } from './schema.js';

export interface Body {
  kind: 'body';
  body: JsonValue;
  text: string;
  /** A rule said that nothing follows, and the body may then hold no records. */
  ended: boolean;
}

/** A status other than 2xx, or a rule that means `expired`. The source throws `failure` unless it knows better. */
export interface Refusal {
  kind: 'refusal';
  failure: Failure;
  text: string;
  expired: boolean;
}

export type Reply = Body | Refusal;

type ReplyOptions = HookOptions &
  Pick<SourceOptions, 'encoding' | 'maxBodySize'> & { responses: readonly ResponseRule[] };

export function replyReader(options: ReplyOptions): (response: HttpResponse, url: string) => Promise<Reply> {
  const matchRule = ruleMatcher(options.responses);
  const { parse } = options.hooks;
  const values = partLimit('JSON values', options.maxBodySize);
  return async (response, url) => {
    const { status } = response;
    const ok = status >= 200 && status < 300;
    const encoding = encodingOf(response, { encoding: options.encoding });
    const text = decodeText(response.body, encoding);
    let body: JsonValue | undefined;
    let unparsed: unknown;
    try {
      if (status === 204) body = null;
      else body = ok && parse ? await runParseHook(options, { ...response, text }, url) : parseJsonBody(text, values);
    } catch (error) {
      if (error instanceof HookLeft) throw error;
      unparsed = error;
    }
    const match = matchRule({ status, text, body });
    const isData = ok && (!match || match.rule.means === 'end');
    if (isData && lostBytes(text, response.body, encoding) && showsLoss(text, body)) throw misfit(encoding);
    if (match) {
      const { means, wait } = match.rule;
      const message = `HTTP ${status}, which responses[${match.index}] says means ${means}: ${excerpt(match.said)}`;
      if (means === 'throttled') throw new Throttled(response.url, message, askedWait(response) ?? wait);
      if (means === 'end') return { kind: 'body', body: ok ? (body ?? null) : null, text, ended: true };
      const failure = new Failure(means === 'retry' ? 'server' : 'fatal', message);
      if (means === 'expired') return { kind: 'refusal', failure, text, expired: true };
      throw failure;
    }
    if (!ok) return { kind: 'refusal', failure: refusalOf(response, text), text, expired: false };
    if (body === undefined) throw unparsed;
    return { kind: 'body', body, text, ended: status === 204 };
  };
}

/** Whether the first `responses` rule that fits a 429 names that status. A rule for every error does not count. */
export function explains429(options: ReplyOptions): (response: HttpResponse) => Promise<boolean> {
  const matchRule = ruleMatcher(options.responses);
  return async (response) => matchRule(seenIn(response, options))?.rule.status !== undefined;
}

/** What a rule can test of a response, with no hook. */
export function seenIn(response: HttpResponse, options: ReplyOptions): Seen {
  const text = decodeText(response.body, encodingOf(response, { encoding: options.encoding }));
  let body: JsonValue | undefined;
  try {
    body = parseJson(text, partLimit('JSON values', options.maxBodySize));
  } catch {
    // A rule may still fit its text.
  }
  return { status: response.status, text, body };
}

/** A `parse` hook may have read the bytes by itself, and a page that is not JSON at all has an error of its own. */
function showsLoss(text: string, body: JsonValue | undefined): boolean {
  return body === undefined ? /^\s*[[{]/.test(text) : stringifyJson(body).includes('\ufffd');
}

function refusalOf(response: HttpResponse, text: string): Failure {
  const { kind, message } = statusFailure(response);
  const advice = response.status === 401 ? ' (check `auth`)' : '';
  return new Failure(kind, `${message}${advice}${text.trim() && `: ${excerpt(text)}`}`);
}
