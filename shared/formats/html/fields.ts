// Makes records of a page by a rule. `matches.ts` finds where each value is, and `values.ts` reads it.
import type { JsonObject, JsonValue } from '../../base/records/json.js';
import { finder, scopeFinder } from './matches.js';
import type { PageState, Scope } from './page-state.js';
import { allFields, type FieldOptions, type RuleOptions } from './schema.js';
import { copyOf, valueReader } from './values.js';

type ReadRecord = (page: PageState, scope: Scope) => JsonObject | null;
type ReadField = (page: PageState, scope: Scope) => JsonValue;

/** Gives a page's records, leaving out any whose own fields are all `null`. */
export async function compileRule(rule: RuleOptions, timeZone: string): Promise<(page: PageState) => JsonObject[]> {
  const readRecord = await compileFields(rule.fields, timeZone, '');
  const findScopes = await scopeFinder(rule.each);
  const limited = await timeLimitFor(rule);
  return (page) =>
    limited(() =>
      findScopes(page)
        .map((scope) => readRecord(page, scope))
        .filter((record) => record !== null),
    );
}

/** Gives a function that runs work within the time limit if the rule needs one, and otherwise just runs it. */
export async function timeLimitFor({ each, fields }: RuleOptions): Promise<<T>(work: () => T) => T> {
  const places: Pick<FieldOptions, 'regex' | 'xpath' | 'path'>[] = allFields(fields).map(([, field]) => field);
  if (typeof each === 'object') places.push(each);
  const mayRunLong = places.some(({ regex, xpath, path }) => (regex ?? xpath) !== undefined || path?.startsWith('$'));
  return mayRunLong ? (await import('./time-limit.js')).withinTimeLimit : (work) => work();
}

async function compileFields(
  fields: Record<string, FieldOptions>,
  timeZone: string,
  prefix: string,
): Promise<ReadRecord> {
  // The page's heading alone makes no record of a row that is empty.
  const allFromPage = Object.values(fields).every(({ from }) => from === 'page');
  const readers = await Promise.all(
    Object.entries(fields).map(async ([name, field]) => ({
      name,
      read: await compileField(field, timeZone, prefix + name),
      makesRecord: allFromPage || field.from !== 'page',
    })),
  );
  return (page, scope) => {
    const entries = readers.map(({ name, read }): [string, JsonValue] => [name, read(page, scope)]);
    return entries.some(([, value], at) => value !== null && readers[at]?.makesRecord)
      ? Object.fromEntries(entries)
      : null;
  };
}

export async function compileField(field: FieldOptions, timeZone: string, path: string): Promise<ReadField> {
  const find = await finder(field);
  const readValue = field.fields
    ? await compileFields(field.fields, timeZone, `${path}.`)
    : await valueReader(field, timeZone);
  const read: ReadField = (page, scope) => {
    const values: JsonValue[] = [];
    for (const match of find(page, scope)) {
      const value = readValue(page, match);
      if (value === undefined) continue;
      values.push(value);
      if (!field.many) break;
    }
    if (values.some((value) => value !== null)) return field.many ? values : (values[0] as JsonValue);
    if (field.required) page.missing.add(path);
    return null;
  };
  return field.from === 'page' ? onceForEachPage(read) : read;
}

/** Searching the whole page again for each of its records would take quadratic time. */
function onceForEachPage(read: ReadField): ReadField {
  const values = new WeakMap<PageState, JsonValue>();
  return (page) => {
    if (!values.has(page)) values.set(page, read(page, undefined));
    return copyOf(page, values.get(page) ?? null);
  };
}
