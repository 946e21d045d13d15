import { Failure } from '../failures.js';
import { canonicalJson, fingerprinter } from './fingerprint.js';
import type { JsonObject, JsonValue } from './json.js';
import { compilePath, type Path } from './path.js';

export interface SourceRecord {
  value: JsonObject;
  /** Used if the config has no `key`. Without either, the key is the record's `id`. */
  key?: string | undefined;
  /**
   * An incremental walk would not have requested this record. If it is new or changed, it is counted as `missed` by the
   * cursor.
   */
  late?: boolean | undefined;
}

export interface KeyAndHash {
  key: string;
  hash: string;
}

interface KeyOptions {
  key?: readonly string[] | undefined;
  ignore: readonly string[];
}

const FIELDS_SHOWN = 12;

/** Gives a record's key and fingerprint, or throws a `Failure` that names the part of the key that it lacks. */
export function identifier({ key, ignore }: KeyOptions): (record: SourceRecord) => KeyAndHash {
  const keyOf = keyReader(key);
  const fingerprint = fingerprinter(ignore);
  return (record) => ({ key: keyOf(record), hash: fingerprint(record.value) });
}

/** The key alone. One part is its own text, so `7` and `"7"` are one key; several are the JSON array of the parts. */
export function keyReader(key: readonly string[] | undefined): (record: SourceRecord) => string {
  const paths = (key ?? ['id']).map(compilePath);
  const only = paths.length === 1 ? paths[0] : undefined;
  return ({ value, key: offered }) => {
    if (key === undefined && offered !== undefined) return offered;
    const whole = only ? partAt(only, value) : paths.map((path) => partAt(path, value));
    if (only && whole === '') throw missing(only, value);
    return typeof whole === 'string' ? whole : canonicalJson(whole);
  };
}

function partAt(path: Path, record: JsonObject): JsonValue {
  const part = path.get(record);
  if (part === undefined || part === null) throw missing(path, record);
  return part;
}

function missing(path: Path, record: JsonObject): Failure {
  const fields = Object.keys(record);
  const shown = fields.slice(0, FIELDS_SHOWN).map((field) => JSON.stringify(field.slice(0, 40)));
  const has = `${shown.join(', ') || 'none'}${fields.length > FIELDS_SHOWN ? ' and more' : ''}`;
  return new Failure(
    'fatal',
    `A record has no value for its key "${path.text}" (its fields: ${has}). Set \`key\` to a path that every record has.`,
  );
}
