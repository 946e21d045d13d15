import type { Element } from 'domhandler';
import { type JsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import { numberReader } from './number.js';
import type { ResolveUrl } from './resolve-url.js';
import type { FieldOptions, FieldType, RuleOptions } from './schema.js';
import { compileSelector } from './selector.js';
import { shownText } from './shown-text.js';
import { attributeOf, innerHtml, select, type Tree } from './tree.js';

/** A page being read, and what has gone amiss on it so far. */
export interface PageState {
  tree: Tree;
  resolve: ResolveUrl;
  /** Counts the characters that are taken from the page, and throws once they are too many. */
  give(characters: number): void;
  /** The names of the required fields that have no value. */
  missing: Set<string>;
  /** How many values did not fit their type. */
  unreadable: number;
}

type ReadRecord = (page: PageState, scope: Element | undefined) => JsonObject | null;
/** `undefined` if the element lacks the attribute. */
type ReadValue = (page: PageState, element: Element) => JsonValue | undefined;

/** Where an element keeps a value of this type, if the field names no attribute. */
const USUAL_ATTRIBUTES: Partial<Record<FieldType, string[]>> = { url: ['href', 'src'], date: ['datetime'] };

/** Gives a page's records, leaving out any whose fields are all `null`. */
export async function compileRule(rule: RuleOptions, timeZone: string): Promise<(page: PageState) => JsonObject[]> {
  const readRecord = await compileFields(rule.fields, timeZone, '');
  const each = rule.each === undefined ? undefined : compileSelector(rule.each);
  return (page) =>
    (each ? [...select(page.tree, each)] : [undefined])
      .map((scope) => readRecord(page, scope))
      .filter((record) => record !== null);
}

async function compileFields(
  fields: Record<string, FieldOptions>,
  timeZone: string,
  prefix: string,
): Promise<ReadRecord> {
  const readers = await Promise.all(
    Object.entries(fields).map(async ([name, field]) => ({
      name,
      read: await compileField(field, timeZone, prefix + name),
    })),
  );
  return (page, scope) => {
    const entries = readers.map(({ name, read }): [string, JsonValue] => [name, read(page, scope)]);
    return entries.some(([, value]) => value !== null) ? Object.fromEntries(entries) : null;
  };
}

export async function compileField(
  field: FieldOptions,
  timeZone: string,
  path: string,
): Promise<(page: PageState, scope: Element | undefined) => JsonValue> {
  const selector = field.css === undefined ? undefined : compileSelector(field.css);
  const readValue = field.fields
    ? await compileFields(field.fields, timeZone, `${path}.`)
    : await valueReader(field, timeZone);
  return (page, scope) => {
    const values: JsonValue[] = [];
    for (const element of selector
      ? select(page.tree, selector, scope)
      : [scope ?? (page.tree.elements[0] as Element)]) {
      const value = readValue(page, element);
      if (value === undefined) continue;
      values.push(value);
      if (!field.many) break;
    }
    if (values.some((value) => value !== null)) return field.many ? values : (values[0] as JsonValue);
    if (field.required) page.missing.add(path);
    return null;
  };
}

function given(page: PageState, text: string): string {
  page.give(text.length);
  return text;
}

async function valueReader({ type, attr, locale }: FieldOptions, timeZone: string): Promise<ReadValue> {
  if (type === 'html' && !attr) return (page, element) => given(page, innerHtml(element).trim());
  if (type === 'markdown' && !attr) {
    // The converter and the date library are slow to load, and most sources need neither.
    const { markdownOf } = await import('../markdown/markdown.js');
    return (page, element) => given(page, markdownOf(element, page.resolve));
  }
  const readText = type === 'number' ? numberText : shownText;
  const convert = await converter(type, locale, timeZone);
  return (page, element) => {
    const usual = USUAL_ATTRIBUTES[type]?.find((name) => name in element.attribs);
    const name = attr ?? usual;
    const text = (name === undefined ? readText(element) : attributeOf(element, name))?.trim();
    if (text === undefined) return undefined;
    const value = convert(given(page, text), page);
    if (value === null && text !== '') page.unreadable++;
    return value;
  };
}

/** No parsed text holds a NUL, and Unicode reserves the other character for such internal use. */
const TAG_EDGES = { inline: '\0', block: '\ufdd0' };

/**
 * `12<sup>99</sup>` is not 1299, and two cells are not the groups of one number, so such digits are kept apart. A price
 * whose parts lie in several blocks, such as "12" and ".99", is still one number.
 */
function numberText(element: Element): string {
  const text = shownText(element, TAG_EDGES);
  if (!/[\0\ufdd0]/.test(text)) return text;
  return text
    .replace(/(?<=\d)[\s\0\ufdd0]+(?=\d)/g, (gap) => (/\ufdd0|^\0+$/.test(gap) ? '/' : gap))
    .replace(/(?<=\p{L})\ufdd0|\ufdd0(?=\p{L})/gu, ' ')
    .replace(/[\0\ufdd0]/g, '');
}

async function converter(
  type: FieldType,
  locale: string,
  timeZone: string,
): Promise<(text: string, page: PageState) => JsonValue> {
  switch (type) {
    case 'number':
      return numberReader(locale);
    case 'date':
      return (await import('./date/date.js')).dateReader(locale, timeZone);
    case 'json':
      return readJson;
    case 'url':
      return (text, { resolve }) => {
        const url = text ? resolve(text) : undefined;
        return url && url.protocol !== 'javascript:' ? url.href : null;
      };
    default:
      return (text) => text;
  }
}

/** Pages wrap JSON in comments for old parsers, and leave raw line breaks in its strings. */
export function readJson(text: string): JsonValue {
  const bare = text
    .trim()
    .replace(/^(<!--|(\/\/|\/\*)? ?<!\[CDATA\[( ?\*\/)?)/, '')
    .replace(/(-->|(\/\/|\/\*)? ?\]\]>( ?\*\/)?|;)$/, '');
  try {
    return parseJson(bare.replace(/[\t\n\r]/g, ' '));
  } catch {
    // The caller counts a value that does not fit its type as unreadable.
    return null;
  }
}
