import type { CheerioAPI } from 'cheerio';
import { Failure } from '../base/failures.js';
import type { HttpResponse } from '../base/http.js';
import type { ParseContext, SourceOptions } from '../base/options/source-options.js';
import type { JsonValue } from '../base/records/json.js';
import { contentTypeOf } from '../net/wire/content-type.js';
import { callHook, hookContext, hookJson } from './call-hook.js';
import { enqueueTools } from './enqueue.js';

export type HookOptions = Pick<SourceOptions, 'name' | 'hooks' | 'hookTimeout' | 'hookValues'>;

type TextResponse = HttpResponse & { text: string };

/** An HTML parser would misread XML's `<link>`, `<title>` and CDATA. XHTML is left to it. */
const isXml = (response: HttpResponse): boolean => /(?<!xhtml)[/+]xml$/.test(contentTypeOf(response).type ?? '');

/** What the `parse` hook makes of a response, as JSON. If it throws, the body counts as one that does not parse. */
export async function tryParseHook(
  options: HookOptions,
  response: TextResponse,
  url: string,
): Promise<JsonValue | undefined> {
  const { hooks, hookTimeout } = options;
  const { load } = await import('cheerio');
  const { close, ...tools } = enqueueTools(response.url);
  let page: CheerioAPI | undefined;
  const context: ParseContext = {
    ...hookContext(options, url),
    ...tools,
    get $() {
      page ??= load(response.text, { baseURI: response.url, xml: isXml(response) });
      return page;
    },
  };
  const result = await callHook('parse', hookTimeout, () => hooks.parse?.(response, context)).finally(close);
  return result === undefined ? undefined : hookJson('parse', result);
}

/** For a source that has no other way to read the response. */
export async function runParseHook(options: HookOptions, response: TextResponse, url: string): Promise<JsonValue> {
  const result = await tryParseHook(options, response, url);
  if (result !== undefined) return result;
  throw new Failure('fatal', 'The parse hook returned nothing. For a response with no records, return null.');
}
