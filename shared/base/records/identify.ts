import { excerpt } from '../excerpt.js';
import { Failure } from '../failures.js';
import { canonicalJson } from './fingerprint.js';
import { type JsonObject, type JsonValue, stringifyJson } from './json.js';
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

const FIELDS_SHOWN = 12;

/**
 * Gives a record's key, or throws a `Failure` that names the part of it that the record lacks. One part is its own text,
 * so `7` and `"7"` are one key; several are the JSON array of the parts. In CSV an empty cell stands for no value, so a
 * key needs at least one part that is not empty.
 */
export function keyReader(key: readonly string[] | undefined, isCsv = false): (record: SourceRecord) => string {
  const paths = (key ?? ['id']).map(compilePath);
  const only = paths.length === 1 ? paths[0] : undefined;
  return ({ value, key: offered }) => {
    if (key === undefined && offered !== undefined) return offered;
    const whole = only ? partAt(only, value) : paths.map((path) => partAt(path, value));
    const isEmpty = only ? whole === '' : isCsv && paths.every((path) => path.get(value) === '');
    if (isEmpty) throw emptyKey(paths, value);
    return typeof whole === 'string' ? whole : canonicalJson(whole);
  };
}

function partAt(path: Path, record: JsonObject): JsonValue {
  const part = path.get(record);
  if (part === undefined || part === null) throw missing(path, record);
  return part;
}

function emptyKey(paths: readonly Path[], record: JsonObject): Failure {
  const filter = paths
    .map(({ steps = [] }) => `@${steps.map((step) => `[${JSON.stringify(step)}]`).join('')} != ""`)
    .join(' || ');
  return new Failure(
    'fatal',
    `A record's key (${paths.map(({ text }) => text).join(', ')}) is empty: ${excerpt(stringifyJson(record))} If that is no record, such as a row of units, ` +
      `leave it out with \`transform: {where: '${filter}'}\`. If it is one, choose another \`key\`.`,
  );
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
