// Carries out a source's `transform`: `where`, `set`, `rename` and `drop`, in that order. No record is changed in place,
// since the source may still be reading it for its cursor.
import { mapValues } from '../base/collections.js';
import { Failure } from '../base/failures.js';
import type { SourceOptions, Transform } from '../base/options/source-options.js';
import { compileFilter } from '../base/records/filter.js';
import { fingerprinter, isFingerprint } from '../base/records/fingerprint.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../base/records/json.js';
import { compilePath, type Step, withValueAt } from '../base/records/path.js';
import { fillJson, placeholdersInJson, type Values } from './rest/placeholders.js';
import type { Source } from './source.js';

type Reshape = (record: JsonObject) => JsonObject;
type Place = readonly Step[];

/** A copy of `value` without these places. All are removed at once, so that no index shifts. */
function without(value: JsonValue, places: readonly Place[], depth = 0): JsonValue {
  const inner = new Map<Step | undefined, Place[]>();
  for (const place of places) {
    const group = inner.get(place[depth]) ?? [];
    inner.set(place[depth], group);
    group.push(place);
  }
  const kept = (step: Step, item: JsonValue): JsonValue[] => {
    const below = inner.get(step);
    if (!below) return [item];
    return below.some(({ length }) => length === depth + 1) ? [] : [without(item, below, depth + 1)];
  };
  if (Array.isArray(value)) return value.flatMap((item, index) => kept(index, item));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, item]) => kept(name, item).map((rest) => [name, rest])),
  );
}

function dropper(paths: readonly string[]): Reshape {
  const compiled = paths.map(compilePath);
  return (record) => {
    const places = compiled.flatMap((path) => path.locate(record));
    return places.length === 0 ? record : (without(record, places) as JsonObject);
  };
}

/** Every value is read before any is moved, so two fields can swap their names. */
function renamer(rename: Transform['rename']): Reshape {
  const moves = Object.entries(rename).map(([from, name]) => ({ path: compilePath(from), name }));
  const dropOld = dropper(Object.keys(rename));
  return (record) => {
    const moved = moves.map(({ path, name }) => [name, path.get(record)]).filter(([, value]) => value !== undefined);
    return moved.length === 0 ? record : { ...dropOld(record), ...Object.fromEntries(moved) };
  };
}

/** `set`, `rename` and `drop`. `fields` are those of `set`, with their placeholders filled in if they are known. */
export function reshaper({ set, rename, drop }: Transform): (record: JsonObject, fields?: JsonObject) => JsonObject {
  const [renamed, dropped] = [renamer(rename), dropper(drop)];
  return (record, fields = set) => dropped(renamed({ ...record, ...fields }));
}

/** Gives a stored record its old names back, so that a path into the response, such as a cursor's `field`, finds it. */
export function withOldNames(transform: Transform | undefined): Reshape {
  if (!transform) return (record) => record;
  const moves = Object.entries(transform.rename).map(([from, name]) => ({
    steps: compilePath(from).steps ?? [],
    name,
  }));
  const newNames = moves.map(({ name }) => [name]);
  return (record) =>
    moves.reduce(
      (old, { steps, name }) => (Object.hasOwn(record, name) ? withValueAt(old, steps, record[name] ?? null) : old),
      without(record, newNames),
    ) as JsonObject;
}

function filledFields(set: JsonObject, values: Values): JsonObject {
  return mapValues(set, (template) => {
    const names = placeholdersInJson(template);
    const lacking = names.find((name) => values[name] === undefined);
    if (lacking !== undefined) {
      const cause = `The response was asked for before \`transform.set\` had {${lacking}}`;
      throw new Failure('fatal', `${cause}. A run with --full asks again.`);
    }
    // The word "null" within a text would pass for a value.
    return typeof template === 'string' && names.some((name) => values[name] === null)
      ? null
      : fillJson(template, values);
  });
}

export function transformer(transform: Transform, { ignore }: SourceOptions, source: Source): Source['transform'] {
  const keeps = transform.where === undefined ? undefined : compileFilter(transform.where);
  const reshape = reshaper(transform);
  const fingerprint = fingerprinter(ignore);
  return (records, task) => {
    const kept = keeps ? records.filter(({ value }) => keeps(value)) : records;
    if (kept.length === 0) return kept;
    const fields = filledFields(transform.set, source.placeholders?.(task) ?? {});
    return kept.map((record) => {
      // Each record gets its own copy of a list or mapping in `set`, since a hook may change it in place.
      const value = reshape(record.value, fillJson(fields, {}) as JsonObject);
      // A record that is known by its content alone must not be known by a field that was dropped.
      const isKeyless = record.key !== undefined && isFingerprint(record.key);
      return { ...record, value, key: isKeyless ? fingerprint(value) : record.key };
    });
  };
}
