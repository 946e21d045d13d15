import { messageOf } from '../errors.js';
import type { HttpResponse } from '../http/exchange.js';
import { Failure } from '../http/failures.js';
import type { Hooks } from '../options/source-options.js';
import { type JsonValue, toJson } from '../records/json.js';

/** What the `parse` hook makes of a response, as JSON. If it throws, the body counts as one that does not parse. */
export async function runParseHook(
  parse: NonNullable<Hooks['parse']>,
  response: HttpResponse & { text: string },
  source: string,
  url: string,
): Promise<JsonValue> {
  let result: unknown;
  try {
    result = await parse(response, { source, url });
    if (result !== undefined) return toJson(result);
  } catch (error) {
    throw new Failure('parse', `The parse hook failed: ${messageOf(error)}`);
  }
  throw new Failure('fatal', 'The parse hook returned nothing. For a response with no records, return null.');
}
