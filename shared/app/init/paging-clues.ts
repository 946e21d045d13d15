// From what a first page says about itself to the ways of paging that are worth a trial, the likeliest first.
import { wholeNumber } from '../../base/records/ids.js';
import { isJsonObject, type JsonValue, textOf } from '../../base/records/json.js';
import { type EnvelopeField, pathText, plainName } from '../../sources/offers.js';
import { isCursorParam } from './access.js';
import type { Settings } from './draft.js';

/** One way of paging, whose parameter may have any of several names. */
export interface Guess {
  /** With no names, `paginate` needs none. */
  names: string[];
  /** A value that would lead past the first page, by which to see whether the server reads a name at all. */
  value?: JsonValue | undefined;
  /** The values of `paginate` to try with a name that the server reads. */
  variants: Settings[];
}

export interface Clues {
  guesses: Guess[];
  /** The count of the whole list, if it is more than the page holds. `setting` tells a run where to read it. */
  total: { setting: { totalPath: string } | { totalHeader: string }; count: number } | undefined;
  /** Where the page says that there is more. */
  offer: string | undefined;
  hasMorePath: string | undefined;
}

export interface FirstPage {
  fields: EnvelopeField[];
  length: number;
  /** The last record's id, and its path. */
  lastId: { path: string; value: JsonValue } | undefined;
  /** The parameters that the user's URL had. */
  query: URLSearchParams;
}

const PAGE_NAME = /^(current)?page(d|no|num|number|index)?$/;
const OFFSET_NAME = /^((page|result)?offset|skip|start(at|index|position|row))$/;
const TOKEN_NAME = /^((end|after|last)?cursor|after|offset|bookmark|marker|scrollid|pagetoken|continue)$/;
/** In order of preference. A `count` is often that of the page. */
const TOTAL_NAMES = [
  /^(total(count|elements|items|results|records|entries|rows|size|hits)|(hydra)?totalitems|odatacount|numfound|nbhits|numbermatched|recordstotal)$/,
  /^total$/,
  /^(results?|records?|items?)?count$/,
];

const PAGE_PARAMS = [
  'page',
  'page[number]',
  'pageNumber',
  'page_number',
  'pageNo',
  'page_no',
  'pageNum',
  'page_num',
  'pageIndex',
  '_page',
  'p',
];
const OFFSET_PARAMS = [
  'offset',
  'skip',
  'start',
  'page[offset]',
  '$skip',
  '$offset',
  'startAt',
  'startIndex',
  'start_index',
  'from',
  '_start',
  'resultOffset',
];
const TOKEN_PARAMS = [
  'cursor',
  'after',
  'page_token',
  'pageToken',
  'start_cursor',
  'pagination_token',
  'next_token',
  'starting_after',
  'page[after]',
  'page[cursor]',
  'continuation',
  'marker',
  'token',
  'next',
  'start',
  'from',
  'page',
  'offset',
];
const AFTER_PARAMS = [
  'starting_after',
  'after',
  'after_id',
  'afterId',
  'since_id',
  'last_id',
  'max_id',
  'since',
  'before',
  'cursor',
];

/** What a parameter in the user's URL must be to ask for the first page, if it says where a page starts. */
export function firstPosition(name: string, value: string): string | undefined {
  if (isCursorParam(name)) return '';
  if (!/^\d+$/.test(value)) return undefined;
  if (PAGE_NAME.test(plainName(name))) return value === '0' ? value : '1';
  return OFFSET_NAME.test(plainName(name)) ? '0' : undefined;
}

const lastStep = ({ steps }: EnvelopeField): string => String(steps.at(-1));
const numberIn = ({ value }: EnvelopeField): number => Number(wholeNumber(value) ?? Number.NaN);
const isLink = ({ value }: EnvelopeField): boolean =>
  typeof value === 'string' && /^(https?:\/\/|\.{0,2}\/)|\?\S*=/.test(value);

/** `nextPageToken` may go back as `pageToken`, `page_token`, `page-token` or itself. */
function paramsFor(field: EnvelopeField): string[] {
  const name = field.in === 'header' ? lastStep(field).replace(/^x-/, '') : lastStep(field);
  const rest = name.split(/[^a-zA-Z\d]+|(?<=[a-z])(?=[A-Z])/).filter((word) => word && !/^next$/i.test(word));
  const lower = rest.map((word) => word.toLowerCase());
  const camel = lower.map((word, at) => (at === 0 ? word : word.charAt(0).toUpperCase() + word.slice(1))).join('');
  return [
    ...new Set([name.includes('_') ? lower.join('_') : camel, lower.join('_'), lower.join('-'), rest.join(''), name]),
  ].filter(Boolean);
}

/** A link in a list of links is found by its relation, since its place changes from page to page. */
function linkPath({ steps, relation }: EnvelopeField): string {
  if (relation === undefined) return pathText(steps);
  const list = steps
    .slice(0, -2)
    .map((step) => `[${JSON.stringify(step)}]`)
    .join('');
  return `$${list}[?@.${relation}=='next'].${steps.at(-1)}`;
}

function totalIn(fields: EnvelopeField[], length: number): Clues['total'] {
  const nameOf = (field: EnvelopeField): string =>
    field.name === 'value' ? plainName(String(field.steps.at(-2))) : field.name;
  const counts = TOTAL_NAMES.flatMap((names) =>
    fields.filter((field) => names.test(nameOf(field)) && numberIn(field) >= 0),
  );
  const total =
    counts.find((field) => field.in === 'body' && numberIn(field) > length) ??
    counts.find((field) => numberIn(field) > length);
  if (!total) return undefined;
  const setting = total.in === 'body' ? { totalPath: pathText(total.steps) } : { totalHeader: total.steps.join() };
  return { setting, count: numberIn(total) };
}

export function pagingClues({ fields, length, lastId, query }: FirstPage): Clues {
  const isInPointer = (field: EnvelopeField): boolean =>
    fields.some(
      (outer) =>
        outer.form && isJsonObject(outer.value) && pathText(outer.steps) === pathText(field.steps.slice(0, -1)),
    );
  const pointers = fields.filter(
    (field) =>
      field.form === 'link' ||
      field.form === 'token' ||
      (field.in === 'body' &&
        typeof field.value === 'string' &&
        field.value !== '' &&
        (isInPointer(field) || (TOKEN_NAME.test(field.name) && !/^\d{1,2}$/.test(field.value)))),
  );
  const isNumber = (field: EnvelopeField): boolean => /^\d{1,9}$/.test(textOf(field.value));
  const placeOf = (field: EnvelopeField): Settings =>
    field.in === 'body' ? { path: pathText(field.steps) } : { header: lastStep(field) };
  // A parameter that the user gave, such as `from=2026-01-01`, is a filter, and must stay as it is.
  const isFree = (name: string): boolean =>
    !query.has(name) ||
    /^[01]$/.test(query.get(name) ?? '') ||
    firstPosition(name, query.get(name) ?? '') !== undefined;
  const guess = (names: string[], value: JsonValue, ...variants: Settings[]): Guess[] => {
    const free = [...new Set(names)].filter(isFree);
    return free.length > 0 ? [{ names: free, value, variants }] : [];
  };

  const links = pointers.flatMap((field): Guess[] => {
    if (field.in === 'header')
      return field.name === 'next' && lastStep(field) === 'Link' ? [{ names: [], variants: [{ type: 'link' }] }] : [];
    return isLink(field) ? [{ names: [], variants: [{ type: 'link', path: linkPath(field) }] }] : [];
  });
  const tokens = (among: EnvelopeField[], namesOf: (field: EnvelopeField) => string[]): Guess[] =>
    among.flatMap((field) => guess(namesOf(field), field.value, { type: 'token', ...placeOf(field) }));
  const scalars = pointers.filter((field) => !isLink(field) && !isJsonObject(field.value));
  const [numeric, opaque] = [scalars.filter(isNumber), scalars.filter((field) => !isNumber(field))];
  const spread = pointers
    .filter(({ value }) => isJsonObject(value))
    .map((field) => ({ names: [], variants: [{ type: 'token', ...placeOf(field) }] }));

  const pages = (names: string[]): Guess[] => guess(names, 2, { type: 'page' }, { type: 'page', first: 0 });
  const offsets = (names: string[]): Guess[] =>
    // Pages of one record cannot overlap.
    guess(
      names,
      Math.max(2, length),
      ...[{}, { first: 1 }].map((first) => ({ type: 'offset', ...first, ...(length === 1 && { stable: true }) })),
    );
  const after = lastId
    ? guess(AFTER_PARAMS, lastId.value, { type: 'after', ...(lastId.path !== 'id' && { field: lastId.path }) })
    : [];
  const echoed = (names: RegExp): string[] => [
    ...[...query.keys()].filter((name) => names.test(plainName(name))),
    ...fields.filter((field) => field.in === 'body' && names.test(field.name) && isNumber(field)).map(lastStep),
  ];

  const flag = fields.find(
    (field) => field.form === 'flag' && field.in === 'body' && /^(true|1)$/.test(textOf(field.value)),
  );
  const nextNumber = numeric.find((field) => field.in === 'body');
  const offer = fields.find(({ form }) => form !== undefined);
  const numbered = [...pages(PAGE_PARAMS), ...offsets(OFFSET_PARAMS)];
  const hasMore = flag ?? nextNumber;
  return {
    guesses: [
      ...links,
      ...tokens(opaque, paramsFor),
      ...tokens(opaque, () => TOKEN_PARAMS),
      ...spread,
      ...offsets(echoed(OFFSET_NAME)),
      ...pages(echoed(PAGE_NAME)),
      ...tokens(numeric, paramsFor),
      ...(flag ? [...after, ...numbered] : [...numbered, ...after]),
      ...tokens(numeric, () => TOKEN_PARAMS),
    ],
    total: totalIn(fields, length),
    offer: offer && (offer.in === 'body' ? `\`${pathText(offer.steps)}\`` : `its ${lastStep(offer)} header`),
    hasMorePath: hasMore && pathText(hasMore.steps),
  };
}
