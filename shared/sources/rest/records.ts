import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { isOnlyEnvelope, reportedError, saysNotFound } from '../../base/records/reported-error.js';
import type { Body } from './read-reply.js';

export interface Found {
  records: JsonObject[];
  /** Places in the server's list, which is more than the records if some were `null`. */
  length: number;
}

function errorFailure({ field, said }: { field: string; said: string }): Failure {
  const facts = { field, said: excerpt(said) };
  const message = `The response has no records, and its \`${field}\` says: ${facts.said}`;
  return new Failure('server', message, undefined, { kind: 'error-in-response', facts });
}

/**
 * Finds the records at `path`. Unless `listOnly`, an object there is one record. With `mayBeGone`, an error which says
 * that the item does not exist is no fault.
 */
export function recordFinder(path: string | undefined, listOnly: boolean, mayBeGone = false): (reply: Body) => Found {
  const at = compilePath(path ?? '$');
  const where = path === undefined ? 'The body, since `records` is not set,' : `\`records\` (${path})`;
  return ({ body, text, ended }) => {
    const found = at.select(body);
    const hasRecords = Array.isArray(found)
      ? found.some((item) => item !== null)
      : isJsonObject(found) && !listOnly && !(found === body && isOnlyEnvelope(found));
    const error = hasRecords || ended ? undefined : reportedError(body);
    if (error && mayBeGone && saysNotFound(error.said)) return { records: [], length: 0 };
    if (error) throw errorFailure(error);
    if (Array.isArray(found)) return { records: recordsOf(found), length: found.length };
    if (isJsonObject(found) && !listOnly && !(ended && path === undefined)) return { records: [found], length: 1 };
    if (found === null || ended) return { records: [], length: 0 };
    const fault = found === undefined ? 'is not in the response' : 'is not a list of records';
    throw new Failure('fatal', `${where} ${fault}. The body starts: ${excerpt(text)}`);
  };
}

/** An item that is no object becomes `{ value }`, so that a list of ids can be a source, with `key: value`. */
export function recordsOf(items: readonly JsonValue[]): JsonObject[] {
  return items.filter((item) => item !== null).map((item) => (isJsonObject(item) ? item : { value: item }));
}
