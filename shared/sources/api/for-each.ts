// `forEach` makes one list for each of its values, or for each combination if it has several names.
import * as z from 'zod';
import { Failure } from '../../base/failures.js';
import { requestUrl } from '../../base/options/values.js';
import { isJsonObject, type JsonValue, textOf } from '../../base/records/json.js';
import { type Packed, pack, unpack } from '../rest/packed.js';
import { fillUrl, placeholdersIn, startsWithParent, type Values } from '../rest/placeholders.js';
import { complain, json, type RequestOptions } from '../rest/schema.js';

/** One value for each name of `forEach`, as plain JSON. */
export type Combination = Record<string, Packed>;

const MAX_COMBINATIONS = 10_000;
/** Every combination's cursor is kept in the source's head row, which DynamoDB limits in size. */
const MAX_COMBINATIONS_WITH_CURSOR = 500;

const isPlain = (value: JsonValue): boolean =>
  value !== null && value !== '' && !Array.isArray(value) && !isJsonObject(value);

export const forEach = z.record(
  z.string().regex(/^[A-Za-z_][\w-]*$/, 'expected a name made of letters, digits, _ and -'),
  z
    .array(json.refine(isPlain, 'expected text that is not empty, a number, true or false'), {
      error: 'expected a list of values, such as [eu, us]',
    })
    .min(1, 'expected at least one value')
    .refine((values) => new Set(values.map(textOf)).size === values.length, 'a value is listed twice'),
);

export interface ForEachOptions {
  request: RequestOptions;
  forEach?: z.output<typeof forEach> | undefined;
  incremental?: unknown;
  parent?: string | undefined;
  baseUrl?: string | undefined;
}

/** In the config's order. A source without `forEach` has one list, which is `undefined`. */
export function combinationsOf({ forEach }: Pick<ForEachOptions, 'forEach'>): (Combination | undefined)[] {
  return Object.entries(forEach ?? {}).reduce<(Combination | undefined)[]>(
    (partial, [name, values]) =>
      partial.flatMap((others) => values.map((value) => ({ ...others, [name]: pack(value) }))),
    [undefined],
  );
}

function textsOf(each: Combination): [name: string, value: string][] {
  return Object.keys(each)
    .sort()
    .map((name) => [name, textOf(unpack(each[name] ?? null))]);
}

/** Equal for equal combinations, whatever the order of their names, and for `7` and `"7"`. */
export function combinationId(each: Combination | undefined): string {
  return each ? JSON.stringify(textsOf(each)) : '';
}

/** For messages, as in `region=eu`. */
export function combinationText(each: Combination | undefined): string | undefined {
  return (
    each &&
    textsOf(each)
      .map((pair) => pair.join('='))
      .join(', ')
  );
}

/** The values of `{each.region}` and the like. */
export function eachValues(each: Combination | undefined): Values {
  return Object.fromEntries(Object.entries(each ?? {}).map(([name, value]) => [`each.${name}`, unpack(value)]));
}

/** The URLs that the config names: one for each combination. A parent's placeholders are still in them. */
export function urlsOf(options: ForEachOptions): string[] {
  const { request, baseUrl } = options;
  if (startsWithParent(request.url)) return baseUrl === undefined ? [] : [baseUrl];
  return [...new Set(combinationsOf(options).map((each) => fillUrl(request.url, eachValues(each))))];
}

/** Gives `urlsOf(options)`, or none if `forEach` is too faulty to make them. */
export function checkForEach(options: ForEachOptions, context: z.RefinementCtx): string[] {
  const { request, forEach = {}, incremental, parent } = options;
  const faults: [key: string, message: string][] = [];
  const used = placeholdersIn(request).filter((name) => name.startsWith('each'));
  const offered = Object.keys(forEach).map((name) => `each.${name}`);
  for (const name of used.filter((name) => !offered.includes(name))) {
    faults.push(['request', `{${name}} needs a list of its values in \`forEach\``]);
  }
  for (const name of Object.keys(forEach).filter((name) => !used.includes(`each.${name}`))) {
    faults.push([`forEach.${name}`, `the request has no {each.${name}} for it to fill`]);
  }
  const count = Object.values(forEach).reduce((product, { length }) => product * length, 1);
  const hasCursor = incremental !== undefined || parent !== undefined;
  const limit = hasCursor ? MAX_COMBINATIONS_WITH_CURSOR : MAX_COMBINATIONS;
  if (count > limit) {
    const cause = hasCursor ? ' for a source with `incremental` or `parent`' : '';
    faults.push(['forEach', `this makes ${count} lists, over the limit of ${limit}${cause}: split the source`]);
  }
  for (const [key, message] of faults) complain(context, key, message);
  if (faults.length > 0) return [];

  let urls: string[];
  try {
    urls = urlsOf(options);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    complain(context, 'forEach', 'a value cannot be part of `request.url`, since it would leave the path');
    return [];
  }
  // A URL with a secret in it is checked once that has been read.
  if (offered.length === 0 || request.url.includes('${')) return urls;
  const fault = urls.map((url) => requestUrl.safeParse(url).error?.issues[0]?.message).find(Boolean);
  if (fault) complain(context, 'forEach', `a value gives a faulty \`request.url\`: ${fault}`);
  return urls;
}
