// The JSON that a page carries in its scripts and attributes.
import type { Element } from 'domhandler';
import { isJsonObject, type JsonObject, type JsonValue, parseJson } from '../../base/records/json.js';
import type { Path } from '../../base/records/path.js';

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

export function isJsonLd(element: Element): boolean {
  return element.name === 'script' && /^\s*application\/ld\+json\s*(;|$)/i.test(element.attribs.type ?? '');
}

/** The things that a JSON-LD script describes: its value, the items of a list, and those of a `@graph`. */
export function jsonLdThings(value: JsonValue | undefined): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(jsonLdThings);
  return isJsonObject(value) ? [value, ...jsonLdThings(value['@graph'])] : [];
}

/** `Product`, `schema:Product` and `https://schema.org/Product` are one type. */
export const shortType = (type: string): string => type.replace(/^(https?:\/\/(www\.)?schema\.org\/|schema:)/, '');

export function jsonLdTypes(thing: JsonObject): string[] {
  return [thing['@type']].flat().flatMap((type) => (typeof type === 'string' ? shortType(type) : []));
}

/** The values at a path. In JSON-LD any value may be one or a list, so there a name is looked up in each item of a list. */
export function valuesAt(path: Path, value: JsonValue, { inJsonLd = false } = {}): JsonValue[] {
  if (path.steps === undefined) return (path.select(value) as JsonValue[] | null | undefined) ?? [];
  let reached = [value];
  for (const step of path.steps) {
    if (typeof step === 'number') {
      const lists = reached.map((one) => (Array.isArray(one) ? one : inJsonLd ? [one] : []));
      reached = lists.map((list) => list.at(step)).filter((item) => item !== undefined);
    } else {
      const objects = (inJsonLd ? reached.flat() : reached).filter(isJsonObject);
      reached = objects.filter((one) => Object.hasOwn(one, step)).map((one) => one[step] as JsonValue);
    }
  }
  return reached;
}
