// Finds an *offer*: a field or header that says there is a next page, though `paginate` does not lead to one.
import { isJsonObject, type JsonObject, type JsonValue, textOf } from '../base/records/json.js';
import { compilePath, type Path, type Step } from '../base/records/path.js';
import { nextLink } from './api/paging/link.js';
import type { Page } from './api/paging/paginator.js';

export interface Offer {
  /** A path into the body, or the name of a header. */
  at: string;
  in: 'body' | 'header';
  /** A `flag` says that there is more, and does not say how to ask for it. */
  form: 'link' | 'token' | 'flag';
}

interface Field {
  steps: Step[];
  /** In lower case and without separators, so that `hasNextPage` and `has_next_page` are one name. */
  name: string;
  value: JsonValue;
  /** Whether it is a header, or its neighbours or its object's name speak of paging. */
  isAmongPaging?: boolean;
  /** For a link in a list of links, the name of the field that says `next`. */
  relation?: string;
}

/** A field outside the records, or a header, with the kind of offer that it makes, if any. */
export type EnvelopeField = Field & { in: Offer['in']; form: Offer['form'] | undefined };

export interface OfferContext {
  isFirstPage: boolean;
  /** The value of a token cursor, which a server gives even when it has nothing more. */
  ownToken?: JsonValue | undefined;
  /** The paginator found its field empty, so only a flag can contradict it. */
  flagsOnly?: boolean | undefined;
}

const MAX_DEPTH = 12;
/** An array longer than this is taken for data, and is not searched for links. */
const MAX_LINKS = 20;

/** The words that may join "next" in a paging field's name. They rule out `next_payment` and `nextSyncToken`. */
const PAGING_WORD =
  '(?:pag(?:e|ing|ination)|cursor|token|url|uri|link|href|offset|marker|start|key|id|batch|continuation|odata|hydra|' +
  'records?|results?|items?|number|num|max|path|after|index|position|set|params|query|str|chunk|skip|starting|mark|no|from|since|scroll)';
const POINTER = new RegExp(
  `^(?:${PAGING_WORD}{0,3}next${PAGING_WORD}{0,3}|(?:ms)?continuation(?:token|uri|url)?|continue|lastevaluatedkey|resumptiontoken)$`,
);
const MORE_FLAG =
  /^(?:(?:has|is)?more(?:pages?|results|records|items|data|entries|rows|elements|hits)?(?:available|incollection)?|hasnext(?:page)?|istruncated)$/;
const LAST_FLAG = /^(?:islast(?:page)?|lastpage|last|endofstream)$/;
const PAGE_COUNT = /^(?:totalpages|totalpagecount|lastpage|nbpages)$/;
/** These may also give the length of a book, so they count only in an object that says more about paging. */
const PAGE_COUNT_OR_LENGTH = /^(?:pages?count|(?:maxnum|num|numberof)?pages)$/;
const SAYS_MORE_ABOUT_PAGING =
  /^(?:(?:current)?page(?:no|num|number|index|size)?|perpage|limit|offset|count|total\w*|meta|paging|pagination|pageinfo)$/;
const NOTHING = new Set(['null', 'false', '', '0', '-1', '{}', '[]']);

export const plainName = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

function isEmpty(value: JsonValue): boolean {
  const parts = isJsonObject(value) ? Object.values(value) : [value];
  return parts.every((part) => NOTHING.has(textOf(part)));
}

/** What a flag says about there being more, if the field is one. */
function flagOf({ name, value }: Field): boolean | undefined {
  const isMore = MORE_FLAG.test(name);
  if (!isMore && !LAST_FLAG.test(name)) return undefined;
  const text = textOf(value).toLowerCase();
  if (text === 'true' || text === 'false') return (text === 'true') === isMore;
  return isMore && (text === '1' || text === '0') ? text === '1' : undefined;
}

function formOf(field: Field, { isFirstPage }: OfferContext): Offer['form'] | undefined {
  const { name, value } = field;
  if (flagOf(field)) return 'flag';
  const countsPages = PAGE_COUNT.test(name) || (field.isAmongPaging && PAGE_COUNT_OR_LENGTH.test(name));
  if (isFirstPage && countsPages && /^\d+$/.test(textOf(value)) && Number(textOf(value)) > 1) return 'flag';
  if (!POINTER.test(name) || isEmpty(value)) return undefined;
  if (value === true) return 'flag';
  return typeof value === 'string' && /^(https?:\/\/|[/?])/.test(value) ? 'link' : 'token';
}

/** Turns a link such as `{rel: next, href}` into the equivalent field, `next`. */
function linkField(link: JsonObject, steps: Step[]): Field[] {
  const target = ['href', 'url', 'uri'].find((name) => link[name] !== undefined);
  if (target === undefined || (link.rel ?? link.relation) !== 'next') return [];
  return [
    { steps: [...steps, target], name: 'next', value: link[target] ?? null, relation: link.rel ? 'rel' : 'relation' },
  ];
}

function fieldsOf(value: JsonValue, steps: Step[], records: ReadonlySet<JsonValue>): Field[] {
  if (steps.length > MAX_DEPTH || records.has(value)) return [];
  if (Array.isArray(value)) {
    if (value.length > MAX_LINKS) return [];
    return value.flatMap((item, at) =>
      isJsonObject(item) && !records.has(item) ? linkField(item, [...steps, at]) : [],
    );
  }
  if (!isJsonObject(value)) return [];
  const around = [...Object.keys(value), `${steps.at(-1) ?? ''}`];
  const isAmongPaging = around.some((name) => SAYS_MORE_ABOUT_PAGING.test(plainName(name)));
  return Object.entries(value).flatMap(([key, inner]) => {
    if (records.has(inner)) return [];
    const field = { steps: [...steps, key], name: plainName(key), value: inner, isAmongPaging };
    // HAL wraps each link in an object.
    if (isJsonObject(inner) && POINTER.test(field.name) && inner.href !== undefined)
      return [{ ...field, steps: [...field.steps, 'href'], value: inner.href }];
    return [field, ...fieldsOf(inner, field.steps, records)];
  });
}

export function pathText(steps: readonly Step[]): string {
  const plain = (step: Step): boolean => typeof step === 'string' && /^[A-Za-z_]\w*$/.test(step);
  return steps.map((step, at) => (plain(step) ? `${at > 0 ? '.' : ''}${step}` : `[${JSON.stringify(step)}]`)).join('');
}

function headerFields({ headers }: Page['response']): Field[] {
  const named = Object.entries(headers).map(([name, value = '']) => ({
    steps: [name],
    name: plainName(name.replace(/^x-(?:wp-|pagination-)?/, '')),
    value,
    isAmongPaging: true,
  }));
  return [{ steps: ['Link'], name: 'next', value: nextLink(headers.link) ?? null }, ...named];
}

function fieldsAround(body: JsonValue, recordsAt: Path): Field[] {
  const found = recordsAt.select(body) ?? [];
  return fieldsOf(body, [], new Set((Array.isArray(found) ? found : [found]).filter(isJsonObject)));
}

/** All that a first page says beside its records, for `weir init`. */
export function envelopeFields(response: Page['response'], body: JsonValue, recordsPath = '$'): EnvelopeField[] {
  const placed =
    (place: Offer['in']) =>
    (field: Field): EnvelopeField => ({ ...field, in: place, form: formOf(field, { isFirstPage: true }) });
  return [
    ...fieldsAround(body, compilePath(recordsPath)).map(placed('body')),
    ...headerFields(response).map(placed('header')),
  ];
}

/** `recordsPath` is the config's `records`. Fields of the records themselves are no offer. */
export function offerFinder(recordsPath: string | undefined): (page: Page, context: OfferContext) => Offer | undefined {
  const recordsAt = compilePath(recordsPath ?? '$');

  /** A response may hold several lists, so only the fields nearest to the records are taken to describe them. */
  function bodyFields(body: JsonValue, context: OfferContext): Field[] {
    const home = recordsAt.steps ?? recordsAt.locate(body)[0] ?? [];
    const nearness = ({ steps }: Field): number => [...home, undefined].findIndex((step, at) => step !== steps[at]);
    const telling = fieldsAround(body, recordsAt).filter((field) => flagOf(field) === false || formOf(field, context));
    const nearest = telling.reduce((most, field) => Math.max(most, nearness(field)), 0);
    return telling.filter((field) => nearness(field) === nearest);
  }

  return ({ body, response }, context) => {
    const own = textOf(context.ownToken ?? '');
    const leadsOn = ({ value }: Field): boolean => {
      const text = textOf(value);
      const link = URL.parse(text, response.url);
      if (link?.href === response.url && /^(https?:\/\/|[/?])/.test(text)) return false;
      return (
        own === '' || (text !== own && link?.href !== own && ![...(link?.searchParams.values() ?? [])].includes(own))
      );
    };
    const inBody = bodyFields(body, context);
    if (inBody.some((field) => flagOf(field) === false)) return undefined;
    const offers = [...inBody, ...headerFields(response)].flatMap((field, at): Offer[] => {
      const form = formOf(field, context);
      if (!form || (form !== 'flag' && (context.flagsOnly || !leadsOn(field)))) return [];
      return at < inBody.length
        ? [{ at: pathText(field.steps), in: 'body', form }]
        : [{ at: field.steps.join(), in: 'header', form }];
    });
    return offers.find(({ form }) => form !== 'flag') ?? offers[0];
  };
}
