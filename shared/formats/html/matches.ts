// Finds where a field's value is: by a selector, an XPath or a JSON-LD type, and then by a path into JSON.
import type { Element } from 'domhandler';
import type { JsonObject, JsonValue } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { isJsonLd, jsonLdThings, jsonLdTypes, readJson, shortType, valuesAt } from './embedded-json.js';
import type { Match, PageState, Scope } from './page-state.js';
import { regexCutter } from './regex.js';
import type { FieldOptions, RuleOptions } from './schema.js';
import { compileSelector } from './selector.js';
import { shownText } from './shown-text.js';
import { attributeOf, select, textOf, within } from './tree.js';

export type Finder = (page: PageState, scope: Scope) => Iterable<Match>;

type Place = Partial<Pick<FieldOptions, 'css' | 'attr' | 'xpath' | 'jsonLd' | 'regex' | 'path' | 'many'>>;

export const isElement = (match: Scope): match is Element => match !== undefined && 'attribs' in match;

/** The text of a match, or of its attribute. `undefined` if it lacks the attribute. */
export function textIn(match: Element | { text: string }, attr: string | undefined): string | undefined {
  if (!isElement(match)) return match.text;
  return attr === undefined ? shownText(match) : attributeOf(match, attr);
}

/** What each script or attribute held, by how it was read, since many fields may read one large script. */
const parsed = new WeakMap<object, Map<string, JsonValue | undefined>>();

/** `null` if the text is not JSON, and `undefined` if there is no text. */
function parseOnce(page: PageState, match: object, how: string, text: () => string | undefined): JsonValue | undefined {
  const known = parsed.get(match) ?? new Map<string, JsonValue | undefined>();
  parsed.set(match, known);
  if (!known.has(how)) {
    const json = text();
    page.give(json?.length ?? 0);
    known.set(how, json?.trim() ? readJson(json) : undefined);
    if (known.get(how) === null) page.unreadable++;
  }
  return known.get(how);
}

export function jsonLdIn(page: PageState, scope: Element | undefined): JsonObject[] {
  const scripts = (scope ? [scope, ...within(page.tree, scope)] : page.tree.elements).filter(isJsonLd);
  return scripts.flatMap((script) => jsonLdThings(parseOnce(page, script, 'JSON-LD', () => textOf(script))));
}

/** Finds what `css`, `xpath` or `jsonLd` names. With none of them, that is the scope itself. */
export async function startFinder({ css, xpath, jsonLd, many }: Place): Promise<Finder> {
  const inElement =
    (find: (page: PageState, scope: Element | undefined) => Iterable<Match>): Finder =>
    (page, scope) =>
      scope === undefined || isElement(scope) ? find(page, scope) : [];
  if (css !== undefined) {
    const selector = compileSelector(css);
    return inElement(({ tree }, scope) => select(tree, selector, scope));
  }
  if (xpath !== undefined) {
    const evaluate = (await import('./xpath.js')).compileXPath(xpath);
    return inElement(({ tree }, scope) => evaluate(tree, scope));
  }
  if (jsonLd === undefined) return (page, scope) => [scope ?? (page.tree.elements[0] as Element)];
  return inElement((page, scope) =>
    jsonLdIn(page, scope)
      .filter((thing) => jsonLdTypes(thing).includes(shortType(jsonLd)))
      // A later thing of the type is another one, such as a related product, and must not fill in for the first.
      .slice(0, many ? undefined : 1)
      .map((json) => ({ json })),
  );
}

/** Gives the JSON that a match is or holds. A `regex` cuts it out of the text around it. */
export function jsonReader({ attr, regex }: Place): (page: PageState, match: Match) => JsonValue | undefined {
  const cut = regexCutter(regex);
  const how = JSON.stringify([attr, regex]);
  return (page, match) =>
    'json' in match
      ? match.json
      : parseOnce(page, match, how, () => {
          const text = textIn(match, attr);
          return text && cut(text);
        });
}

/** Finds a field's matches. After a `path` they are JSON values, and with `many` a list gives one for each item. */
export async function finder(place: Place): Promise<Finder> {
  const findStarts = await startFinder(place);
  if (place.path === undefined) return findStarts;
  const path = compilePath(place.path);
  const jsonIn = jsonReader(place);
  const inJsonLd = place.jsonLd !== undefined;
  return function* findAtPath(page, scope) {
    for (const start of findStarts(page, scope)) {
      const values = valuesAt(path, jsonIn(page, start) ?? null, { inJsonLd });
      for (const json of place.many && path.steps ? values.flat() : values) yield { json };
    }
  };
}

/** Finds the scope of each of a rule's records. */
export async function scopeFinder(each: RuleOptions['each']): Promise<(page: PageState) => Scope[]> {
  if (each === undefined) return () => [undefined];
  const find = await finder(typeof each === 'string' ? { css: each } : { ...each, path: each.path ?? '$', many: true });
  return (page) => [...find(page, undefined)];
}
