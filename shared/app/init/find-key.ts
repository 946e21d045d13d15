// Chooses the key. A field that is unique only by chance would lose rows without a sign, so a name must vouch for it too.
import { counted } from '../../base/display.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import { isId } from '../../base/records/ids.js';
import { isJsonObject, type JsonObject, textOf } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { pathText, plainName } from '../../sources/offers.js';
import { type Finding, literal } from './draft.js';
import { namesResource } from './find-records.js';

const ID_NAME = /^(id|uuid|guid|uid|gid|oid|pk|objectid|sysid|odataid)$/;
/** Often a key, and often another record's key. */
const KEY_NAME =
  /^(sku|slug|isbn|ean|ref|reference|handle|login|username|email|url|uri|href|self|hash|sha|ts)$|(id|key|code|number)$/;
/** Objects that hold a record's own fields. An `id` in any other object is that of a related record. */
const WRAPPER = /^(node|data|sys|meta|metadata|attributes|properties|fields|resource|source|id|links|self)$/;
const MAX_DEPTH = 3;
/** The engine's limit on a key's length, less room for records that were not read. */
const LONGEST_WHOLE_KEY = 8_000;
const SUGGESTED = 3;

export interface KeyContext {
  resource: string | undefined;
  /** Fields that change with every request. */
  volatile: readonly string[];
}

interface Field {
  path: string;
  vouch: 'id' | 'key' | 'none';
}

function ownFields(value: JsonObject, steps: string[], context: KeyContext): Field[] {
  return Object.entries(value).flatMap(([name, inner]): Field[] => {
    const [path, plain] = [[...steps, name], plainName(name)];
    if (steps.length === 0 && context.volatile.includes(name)) return [];
    if (isJsonObject(inner)) {
      const isOwn = WRAPPER.test(plain) || namesResource(name, context.resource) || Object.keys(value).length === 1;
      return isOwn && path.length < MAX_DEPTH ? ownFields(inner, path, context) : [];
    }
    const isOwnId =
      ID_NAME.test(plain) || (plain.endsWith('id') && namesResource(plain.slice(0, -2), context.resource));
    const isOnlyField = steps.length === 0 && Object.keys(value).length === 1;
    return [{ path: pathText(path), vouch: isOwnId || isOnlyField ? 'id' : KEY_NAME.test(plain) ? 'key' : 'none' }];
  });
}

function isUnique(records: readonly JsonObject[], path: string): boolean {
  const at = compilePath(path);
  const seen = new Set<string>();
  return records.every((record) => {
    const value = at.get(record);
    return isId(value) && value !== '' && seen.size < seen.add(textOf(value)).size;
  });
}

/** The fields that every one of these distinct records has, each with another value. `id` comes first. */
function uniqueFields(records: readonly JsonObject[], context: KeyContext): Field[] {
  return ownFields(records[0] ?? {}, [], context)
    .filter(({ path }) => isUnique(records, path))
    .sort((a, b) => Number(b.path === 'id') - Number(a.path === 'id'));
}

/** The path of a unique field that is named as the record's own id. */
export function idField(records: readonly JsonObject[], context: KeyContext): string | undefined {
  return uniqueFields(records, context).find(({ vouch }) => vouch === 'id')?.path;
}

/** A key under which no two different records meet. */
export function wholeRecordKey(records: readonly JsonObject[], { volatile }: KeyContext): string | string[] {
  if (volatile.length === 0) return '$';
  const isStable = (name: string): boolean =>
    !volatile.includes(name) && records.every((record) => (record[name] ?? '') !== '');
  const paths = Object.keys(records[0] ?? {})
    .filter(isStable)
    .map((name) => pathText([name]));
  return paths.length > 0 ? paths : '$';
}

/** `records` are distinct. `isChecked` says that they are the whole list, or that a run compares its keys with a total. */
export function findKey(records: readonly JsonObject[], context: KeyContext, isChecked: boolean): Finding {
  if (records.length === 0) {
    return { unsure: ['there were no records to find a key in. It is `id` unless you set `key`.'] };
  }
  const unique = uniqueFields(records, context);
  const read = `the ${counted(records.length, 'record')} that init read`;
  const id = unique.find(({ vouch }) => vouch === 'id');
  if (id) return { notes: [`Unique in ${read}.`], settings: literal({ key: id.path }) };

  const isLong = records.some((record) => canonicalJson(record).length > LONGEST_WHOLE_KEY);
  const likely = unique.find(({ vouch }) => vouch === 'key');
  const chosen = isLong ? (likely ?? unique[0]) : isChecked && records.length > 1 ? likely : undefined;
  if (chosen) {
    const unsure = [`${chosen.path} is unique in ${read}, but is not named as an id. Check that it always will be.`];
    return { unsure, settings: literal({ key: chosen.path }) };
  }
  const paths = [...new Set([likely, ...unique].flatMap((field) => field?.path ?? []))].slice(0, SUGGESTED);
  const advice = paths.length > 0 ? `Unique in ${read}: ${paths.join(', ')}.` : `No one field is unique in ${read}.`;
  return {
    unsure: [
      'no field is plainly an id, so the whole record is the key. An edit then makes a new record, and equal records are one.',
      `${advice} Set \`key\` to the field, or the list of fields, that names a record.`,
    ],
    settings: literal({ key: wholeRecordKey(records, context) }),
  };
}
