// Reads a whole reply in the source's `format`. Statuses and `responses` rules mean what they mean for JSON.
import { decodeText } from '../../../base/decode-text.js';
import { Failure } from '../../../base/failures.js';
import type { HttpResponse } from '../../../base/http.js';
import { type JsonValue, stringifyJson } from '../../../base/records/json.js';
import { readDocument } from '../../../formats/data/document.js';
import { encodingOf } from '../../../formats/data/formats.js';
import { type Reply, replyReader, seenIn } from '../../rest/read-reply.js';
import type { ApiConfig } from '../schema.js';

export function formatReplyReader(config: ApiConfig): (response: HttpResponse, url: string) => Promise<Reply> {
  const { format = 'json', responses, records } = config;
  const readJson = replyReader(config);
  if (format === 'json' || config.hooks.parse) return readJson;

  /** A failure is given and not thrown, since a rule may know what an unreadable body means. */
  async function documentIn(response: HttpResponse): Promise<JsonValue | Failure> {
    try {
      const document = await readDocument(response, config);
      return format === 'xml' ? (await import('./xml-records.js')).withListAt(records, document) : document;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    }
  }

  /** The rules are shown the body as JSON if it is JSON, since a server of other formats may give its errors so. */
  function byRules(response: HttpResponse, url: string, document: JsonValue): Promise<Reply> {
    const parse = (): JsonValue => seenIn(response, config).body ?? document;
    return replyReader({ ...config, hooks: { parse } })(response, url);
  }

  return async (response, url) => {
    const ok = response.status >= 200 && response.status < 300;
    if (response.status === 204 || (!ok && format !== 'xml')) return readJson(response, url);
    const parsed = await documentIn(response);
    const body = parsed instanceof Failure ? null : parsed;
    if (!ok) return readJson(body === null ? response : { ...response, body: Buffer.from(stringifyJson(body)) }, url);
    const ruled = responses.length > 0 ? await byRules(response, url, body) : undefined;
    if (ruled?.kind === 'refusal') return ruled;
    const ended = ruled?.ended ?? false;
    if (parsed instanceof Failure && !ended) throw parsed;
    return { kind: 'body', body, text: decodeText(response.body, encodingOf(response, config)), ended };
  };
}
