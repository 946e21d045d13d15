// Passes a response's records through the `record` hook, and refuses a key from a hook that may not be exact. A rounded
// number, or an object that is written as `{}`, would make different records overwrite each other.
import { Failure } from '../../base/failures.js';
import type { Hooks, SourceOptions } from '../../base/options/source-options.js';
import { canonicalJson, fingerprinter, isFingerprint } from '../../base/records/fingerprint.js';
import type { SourceRecord } from '../../base/records/identify.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import { compilePath, type Path } from '../../base/records/path.js';
import { callHook, hookContext, hookJson } from '../../sources/call-hook.js';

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

/** The default key of a record in the hook's list. Records cannot share the one that the source offered for their page. */
function keyInList(offered: string | undefined, value: JsonObject, at: number, ignore: string[]): string | undefined {
  if (offered === undefined) return undefined;
  if (isFingerprint(offered)) return fingerprinter(ignore)(value);
  return at === 0 ? offered : `${offered}#${at + 1}`;
}

export async function hookedRecords(
  options: SourceOptions,
  records: SourceRecord[],
  { url, body }: { url: string; body: Buffer },
): Promise<SourceRecord[]> {
  const { key, ignore, hooks, hookTimeout } = options;
  const { record: hook, parse } = hooks;
  if (hook === undefined && parse === undefined) return records;
  const keyPaths = (key ?? ['id']).map(compilePath);
  const checkKey = keyChecker(body);
  const context = hookContext(options, url);
  const kept: SourceRecord[] = [];
  for (const record of records) {
    const paths = key === undefined && record.key !== undefined ? [] : keyPaths;
    const textOfKey = (value: JsonObject, path: Path): string => canonicalJson(path.get(value) ?? null);
    // Taken first, since the hook may change the record in place.
    const before = paths.map((path) => textOfKey(record.value, path));
    const result: unknown = hook
      ? await callHook('record', hookTimeout, () => hook(record.value, context))
      : record.value;
    if (result === null) continue;
    const values = hook ? hookJson('record', result ?? null) : record.value;
    const isList = Array.isArray(values);
    for (const [at, value] of (isList ? values : [values]).entries()) {
      if (!isJsonObject(value))
        throw new Failure(
          'fatal',
          'The record hook must return an object, a list of objects, or null to drop the record.',
        );
      const given = (Array.isArray(result) ? result[at] : result) as JsonObject;
      paths.forEach((path, index) => {
        if (textOfKey(value, path) !== before[index]) checkKey('record', path, path.get(value), path.get(given));
        else if (parse) checkKey('parse', path, path.get(value));
      });
      kept.push(isList ? { ...record, value, key: keyInList(record.key, value, at, ignore) } : { ...record, value });
    }
  }
  return kept;
}
