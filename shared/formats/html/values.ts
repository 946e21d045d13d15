// Reads a field's value from one of its matches, by its `attr`, `regex` and `type`.
import type { Element } from 'domhandler';
import { ExactNumber, type JsonValue, parseJson, stringifyJson, textOf } from '../../base/records/json.js';
import { fileLink } from '../../base/stored-file.js';
import { readJson } from './embedded-json.js';
import { isElement } from './matches.js';
import { numberReader } from './number.js';
import type { Match, PageState } from './page-state.js';
import { parseTree } from './parse-tree.js';
import { regexCutter } from './regex.js';
import { cutsJsonOut, type FieldOptions, type FieldType } from './schema.js';
import { shownText } from './shown-text.js';
import { attributeOf, innerHtml } from './tree.js';

/** `undefined` if the match lacks the attribute or does not fit the regex, so that the next match is tried. */
export type ReadValue = (page: PageState, match: Match) => JsonValue | undefined;

type ReadText = (page: PageState, element: Element) => string | undefined;

/** Where an element keeps a value of this type, if the field names no attribute. */
const USUAL_ATTRIBUTES: Partial<Record<FieldType, string[]>> = {
  url: ['href', 'src'],
  file: ['href', 'src'],
  date: ['datetime'],
};

/** Gives the text of an element that the field's `regex` and `type` apply to. */
export async function textReader({ type, attr, regex }: FieldOptions): Promise<ReadText> {
  if (type === 'html' && !attr) return (_page, element) => innerHtml(element).trim();
  if (type === 'markdown' && !attr) {
    // The converter and the date library are slow to load, and most sources need neither.
    const { markdownOf } = await import('../markdown/markdown.js');
    return (page, element) => markdownOf(element, page.resolve, page.excludes);
  }
  if (type === 'file' && !attr && regex === undefined) return (await import('./file-address.js')).fileAddress;
  const readText = type === 'number' && regex === undefined ? numberText : shownText;
  return (_page, element) => {
    const name = attr ?? USUAL_ATTRIBUTES[type]?.find((usual) => usual in element.attribs);
    return (name === undefined ? readText(element) : attributeOf(element, name))?.trim();
  };
}

export async function valueReader(field: FieldOptions, timeZone: string): Promise<ReadValue> {
  const { type } = field;
  const regex = cutsJsonOut(field) ? undefined : field.regex;
  const cut = regexCutter(regex);
  const readText = await textReader(field);
  const convert = await converter(field, timeZone);

  function fromText(page: PageState, whole: string | undefined): JsonValue | undefined {
    page.give(whole?.length ?? 0);
    const text = whole === undefined ? undefined : cut(whole);
    if (text === undefined) return undefined;
    const value = convert(text, page);
    if (value === null && text !== '') page.unreadable++;
    return value;
  }

  function fromJson(page: PageState, json: JsonValue): JsonValue | undefined {
    if (json === null) return null;
    const isNumber = typeof json === 'number' || json instanceof ExactNumber;
    // A JSON number is written the same way in every locale.
    if (regex === undefined && (type === 'json' || (type === 'number' && isNumber))) return copyOf(page, json);
    if (typeof json === 'object' && !isNumber) {
      page.unreadable++;
      return null;
    }
    const text = textOf(json).trim();
    return fromText(page, type === 'markdown' ? readText(page, bodyOf(text)) : text);
  }

  return (page, match) => {
    if (isElement(match)) return fromText(page, readText(page, match));
    return 'json' in match ? fromJson(page, match.json) : fromText(page, match.text.trim());
  };
}

/** Counts a value towards the page's limit, and copies it, since a hook may change one of the records that share it. */
export function copyOf(page: PageState, value: JsonValue): JsonValue {
  const text = stringifyJson(value);
  page.give(text.length);
  return typeof value === 'object' ? parseJson(text) : value;
}

function bodyOf(html: string): Element {
  return parseTree(`<body>${html}`).elements.find(({ name }) => name === 'body') as Element;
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
  { type, locale, allowMissing = false }: FieldOptions,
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
    case 'file':
      return (text, { resolve }) => {
        const url = text ? resolve(text) : undefined;
        if (!url || !/^https?:$/.test(url.protocol) || text.startsWith('#')) return null;
        return fileLink(url.origin + url.pathname + url.search, allowMissing);
      };
    default:
      return (text) => text;
  }
}
