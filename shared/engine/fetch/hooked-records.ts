// Passes a response's records through the `record` hook, and refuses a key from a hook that may not be exact. A rounded
// number, or an object that is written as `{}`, would make different records overwrite each other.
import { Failure } from '../../base/failures.js';
import type { Hooks, SourceOptions } from '../../base/options/source-options.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import { compilePath, type Path } from '../../base/records/path.js';
import { callHook, hookJson } from '../../sources/call-hook.js';

/** Every number that JavaScript may round has at least this many digits. */
const LONG_NUMBER = /\d{16,}/g;

const isUnsafe = (value: unknown): value is number =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** Gives a check of one part of a key. `given` is the value as the hook gave it, which may be a bigint. */
function keyChecker(
  body: Buffer,
): (hook: keyof Hooks, path: Path, part: JsonValue | undefined, given?: unknown) => void {
  let exactNumbers: Set<string> | undefined;
  const isInResponse = (number: number): boolean => {
    exactNumbers ??= new Set(body.toString('latin1').match(LONG_NUMBER));
    return exactNumbers.has(String(Math.abs(number)));
  };
  return (hook, path, part, given = part) => {
    const refuse = (what: string, advice: string): Failure =>
      new Failure('fatal', `The ${hook} hook gave ${what} as the key "${path.text}". ${advice}`);
    for (const value of [part].flat()) {
      if (isJsonObject(value)) throw refuse('an object', 'Give text or a number, or set `key` to a field inside it.');
      if (isUnsafe(value) && typeof given !== 'bigint' && !isInResponse(value))
        throw refuse(`${value}, a number that JavaScript may have rounded,`, 'Give it as text, or as a bigint.');
    }
  };
}

export async function hookedRecords(
  { name, key, hooks, hookTimeout }: SourceOptions,
  records: SourceRecord[],
  { url, body }: { url: string; body: Buffer },
): Promise<SourceRecord[]> {
  const { record: hook, parse } = hooks;
  if (hook === undefined && parse === undefined) return records;
  const keyPaths = (key ?? ['id']).map(compilePath);
  const checkKey = keyChecker(body);
  const kept: SourceRecord[] = [];
  for (const record of records) {
    const paths = key === undefined && record.key !== undefined ? [] : keyPaths;
    const textOfKey = (value: JsonObject, path: Path): string => canonicalJson(path.get(value) ?? null);
    // Taken first, since the hook may change the record in place.
    const before = paths.map((path) => textOfKey(record.value, path));
    const result: unknown = hook
      ? await callHook('record', hookTimeout, () => hook(record.value, { source: name, url }))
      : record.value;
    if (result === null) continue;
    const value = hook ? hookJson('record', result ?? null) : record.value;
    if (!isJsonObject(value))
      throw new Failure('fatal', 'The record hook must return an object, or null to drop the record.');
    paths.forEach((path, index) => {
      if (textOfKey(value, path) !== before[index])
        checkKey('record', path, path.get(value), path.get(result as JsonObject));
      else if (parse) checkKey('parse', path, path.get(value));
    });
    kept.push({ ...record, value });
  }
  return kept;
}
