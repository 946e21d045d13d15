import { Failure } from '../base/failures.js';
import type { HttpResponse } from '../base/http.js';
import type { SourceOptions } from '../base/options/source-options.js';
import type { JsonValue } from '../base/records/json.js';
import { callHook, hookContext, hookJson } from './call-hook.js';

export type HookOptions = Pick<SourceOptions, 'name' | 'hooks' | 'hookTimeout' | 'hookValues'>;

type TextResponse = HttpResponse & { text: string };

/** What the `parse` hook makes of a response, as JSON. If it throws, the body counts as one that does not parse. */
export async function tryParseHook(
  options: HookOptions,
  response: TextResponse,
  url: string,
): Promise<JsonValue | undefined> {
  const { hooks, hookTimeout } = options;
  const result = await callHook('parse', hookTimeout, () => hooks.parse?.(response, hookContext(options, url)));
  return result === undefined ? undefined : hookJson('parse', result);
}

/** For a source that has no other way to read the response. */
export async function runParseHook(options: HookOptions, response: TextResponse, url: string): Promise<JsonValue> {
  const result = await tryParseHook(options, response, url);
  if (result !== undefined) return result;
  throw new Failure('fatal', 'The parse hook returned nothing. For a response with no records, return null.');
}
