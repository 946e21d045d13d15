// Reads the response to an enqueued request for a source whose own tasks are not pages. Such a response is no page of
// the source's list, so what the `parse` hook returns is its records.
import { decodeText } from '../base/decode-text.js';
import { Failure } from '../base/failures.js';
import type { HttpResponse } from '../base/http.js';
import type { SourceOptions } from '../base/options/source-options.js';
import { isJsonObject } from '../base/records/json.js';
import { declaredEncoding } from '../net/wire/charset.js';
import { runParseHook } from './parse-hook.js';
import type { Reading, TaskSpec } from './source.js';

export async function readEnqueued(config: SourceOptions, task: TaskSpec, response: HttpResponse): Promise<Reading> {
  const text = decodeText(response.body, config.encoding ?? declaredEncoding(response));
  const result = await runParseHook(config, { ...response, text }, task.url);
  const values = result === null ? [] : Array.isArray(result) ? result : [result];
  if (!values.every(isJsonObject))
    throw new Failure(
      'fatal',
      'For an enqueued request, the parse hook must return an object, a list of them or null.',
    );
  return { records: values.map((value) => ({ value })), tasks: [] };
}
