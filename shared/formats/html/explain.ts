// Says why a rule's fields are empty on a page. Whether they are is left to the code that extracts them.

import { isTraversal, parse, stringify } from 'css-what';
import type { Element } from 'domhandler';
import { startOf } from '../../base/excerpt.js';
import { isJsonObject, type JsonValue, textOf as jsonText } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import { jsonLdTypes, valuesAt } from './embedded-json.js';
import { compileField, timeLimitFor } from './fields.js';
import { finder, isElement, jsonLdIn, jsonReader, scopeFinder, startFinder, textIn } from './matches.js';
import type { PageText } from './page.js';
import type { Match, PageState, Scope } from './page-state.js';
import { parseTree } from './parse-tree.js';
import { regexCutter } from './regex.js';
import { urlResolver } from './resolve-url.js';
import { cutsJsonOut, type FieldOptions, type RuleOptions } from './schema.js';
import { compileSelector } from './selector.js';
import { attributeOf, select, type Tree, textOf } from './tree.js';
import { textReader } from './values.js';

export interface EmptyField {
  /** With dots, for a field within a field. `each` stands for the rule's own selector. */
  field: string;
  /** In how many of the elements that it was looked for in. */
  empty: number;
  of: number;
  why: string;
}

/** Runs work on the page within its rule's time limit. */
type Limited = Awaited<ReturnType<typeof timeLimitFor>>;

const SHOWN_KEYS = 12;
const SHOWN_CHARS = 80;
/** A page with scripts and less text than this is probably filled in by them. */
const SHELL_CHARS = 50;

const quoted = (text: string): string =>
  JSON.stringify(text.length > SHOWN_CHARS ? `${startOf(text, SHOWN_CHARS).replace(/…$/, '')}…` : text);

function matches(tree: Tree, css: string, scope: Element | undefined): Element[] {
  return [...select(tree, compileSelector(css), scope)];
}

/** The beginnings of a selector, longest first. */
function beginnings(css: string): string[] {
  const [chain = [], ...others] = parse(css.trim());
  if (others.length > 0) return [];
  return chain
    .flatMap((token, i) => (i < chain.length - 1 && !isTraversal(token) ? stringify([chain.slice(0, i + 1)]) : []))
    .reverse();
}

function whyNoMatch(tree: Tree, css: string, scope: Element | undefined): string {
  if (scope && matches(tree, css, undefined).length > 0)
    return `\`${css}\` matches on the page, but not within the <${scope.name}> that it is looked for in; \`from: page\` would find it`;
  const part = beginnings(css).find((beginning) => matches(tree, beginning, scope).length > 0);
  if (part) return `nothing matches \`${css}\`, though something matches \`${part}\``;
  const body = tree.elements.find(({ name }) => name === 'body');
  const isShell =
    body && textOf(body).trim().length < SHELL_CHARS && tree.elements.some(({ name }) => name === 'script');
  return `nothing matches \`${css}\`${isShell ? '; the page has next to no text, so its scripts may fill it in, and Weir runs them only with `render`' : ''}`;
}

/** Such a path works in parsers that add no `<tbody>`, as lxml's. */
const SKIPS_TBODY = /\btable(\[[^[\]]*\])*\/tr\b/;

function whyNoStart(page: PageState, { css, xpath, jsonLd }: FieldOptions, scope: Scope): string {
  const element = isElement(scope) ? scope : undefined;
  if (xpath !== undefined) {
    const hint = SKIPS_TBODY.test(xpath) ? '; rows stand in a <tbody>, as in a browser, so write `//tr`' : '';
    return `the XPath \`${xpath}\` finds nothing${hint}`;
  }
  if (jsonLd === undefined) return whyNoMatch(page.tree, css ?? '', element);
  const types = [...new Set(jsonLdIn(page, element).flatMap(jsonLdTypes))].slice(0, SHOWN_KEYS).join(', ');
  const place = element ? `the <${element.name}>` : 'the page';
  return `${place} has no JSON-LD${types && ` of type ${jsonLd}; it has ${types}`}`;
}

/** Says how far a path leads, and what is there. */
function whyNothingAt(text: string, json: JsonValue, inJsonLd: boolean): string {
  const path = compilePath(text);
  const { steps = [] } = path;
  for (let length = steps.length - 1; length >= 0; length--) {
    const [value] = valuesAt({ ...path, steps: steps.slice(0, length) }, json, { inJsonLd });
    if (value === undefined) continue;
    const held = isJsonObject(value)
      ? `has ${Object.keys(value).slice(0, SHOWN_KEYS).join(', ') || 'no keys'}`
      : `is ${Array.isArray(value) ? `a list of ${value.length}` : quoted(jsonText(value))}`;
    return `there is nothing at \`${text}\`; ${length > 0 ? `\`${steps.slice(0, length).join('.')}\`` : 'the JSON'} ${held}`;
  }
  return `there is nothing at \`${text}\``;
}

function whyUnread({ type, locale }: FieldOptions, text: string, regex: string | undefined): string {
  const kept = regexCutter(regex)(text);
  if (kept === undefined) return `the regex \`${regex}\` does not match ${quoted(text)}`;
  if (kept === '') return regex === undefined ? 'the value is blank' : `the regex \`${regex}\` keeps no text`;
  return `${quoted(kept)} does not read as type ${type}${type === 'number' || type === 'date' ? ` in locale ${locale}` : ''}`;
}

function whyEmptyJson(field: FieldOptions, json: JsonValue): string {
  if (json === null) return 'the value in the JSON is null';
  if (!isJsonObject(json) && !Array.isArray(json))
    return whyUnread(field, jsonText(json).trim(), cutsJsonOut(field) ? undefined : field.regex);
  return `the value is ${Array.isArray(json) ? 'a list' : 'an object'}, which does not read as type ${field.type}`;
}

/** Gives a function that follows a field's steps, and says at which of them its value was lost. */
async function emptyReason(field: FieldOptions): Promise<(page: PageState, scope: Scope) => string> {
  const { attr, path, regex } = field;
  const [findStarts, find, readText] = await Promise.all([startFinder(field), finder(field), textReader(field)]);
  const hasText = (match: Match): boolean => 'json' in match || textIn(match, attr) !== undefined;
  return (page, scope) => {
    const starts = [...findStarts(page, scope)];
    const start = starts.find(hasText) ?? starts[0];
    if (start === undefined) return whyNoStart(page, field, scope);
    if (isElement(start) && attr !== undefined && attributeOf(start, attr) === undefined)
      return `the <${start.name}> has no attribute ${attr}; it has ${Object.keys(start.attribs).join(', ') || 'none'}`;
    const [match] = find(page, scope);
    if (match === undefined) {
      const json = starts.map((one) => jsonReader(field)(page, one)).find((one) => one !== undefined && one !== null);
      if (json === undefined && !('json' in start))
        return whyUnread({ ...field, type: 'json' }, textIn(start, attr)?.trim() ?? '', regex);
      const values = valuesAt(compilePath(path ?? '$'), json ?? null);
      if (values.length > 0) return `the list at \`${path}\` is empty`;
      return whyNothingAt(path ?? '$', json ?? null, field.jsonLd !== undefined);
    }
    if (field.fields) return 'all of its own fields are empty';
    if ('json' in match) return whyEmptyJson(field, match.json);
    if (!isElement(start)) return whyUnread(field, 'text' in start ? start.text.trim() : '', regex);
    const text = readText(page, start);
    if (!text) return `the ${attr ?? 'text'} of the <${start.name}> is blank`;
    // Numbers are read from a form of the text that nobody sees on the page.
    return whyUnread(field, field.type === 'number' ? (textIn(start, attr)?.trim() ?? '') : text, regex);
  };
}

async function explainFields(
  page: PageState,
  fields: Record<string, FieldOptions>,
  outer: readonly Scope[],
  { prefix, timeZone, limited }: { prefix: string; timeZone: string; limited: Limited },
): Promise<EmptyField[]> {
  const found: EmptyField[] = [];
  for (const [name, options] of Object.entries(fields)) {
    const field = prefix + name;
    const scopes = options.from === 'page' && outer.length > 0 ? [undefined] : outer;
    const [read, whyEmpty] = [await compileField(options, timeZone, field), await emptyReason(options)];
    const empty = limited(() => scopes.filter((scope) => (read(page, scope) ?? '') === ''));
    if (empty.length > 0)
      found.push({ field, empty: empty.length, of: scopes.length, why: limited(() => whyEmpty(page, empty[0])) });
    if (options.fields === undefined) continue;
    const find = await finder(options);
    const inner = limited(() =>
      scopes.flatMap((scope) => [...find(page, scope)].slice(0, options.many ? undefined : 1)),
    );
    found.push(...(await explainFields(page, options.fields, inner, { prefix: `${field}.`, timeZone, limited })));
  }
  return found;
}

async function whyNoScopes(page: PageState, each: RuleOptions['each'], limited: Limited): Promise<string> {
  if (typeof each !== 'object') return whyNoMatch(page.tree, each ?? '', undefined);
  const list = { ...each, path: each.path ?? '$', type: 'json', locale: 'en', many: true, required: false } as const;
  const whyEmpty = await emptyReason(list);
  return limited(() => whyEmpty(page, undefined));
}

export async function explainRules(
  { html, url, encoding }: PageText,
  rules: readonly RuleOptions[],
  timeZone: string,
): Promise<EmptyField[]> {
  const tree = parseTree(html);
  const page: PageState = {
    tree,
    resolve: urlResolver(url, encoding),
    give: () => {},
    missing: new Set(),
    unreadable: 0,
  };
  const found: EmptyField[] = [];
  for (const rule of rules) {
    const [findScopes, limited] = [await scopeFinder(rule.each), await timeLimitFor(rule)];
    const scopes = limited(() => findScopes(page));
    if (scopes.length === 0)
      found.push({ field: 'each', empty: 1, of: 1, why: await whyNoScopes(page, rule.each, limited) });
    found.push(...(await explainFields(page, rule.fields, scopes, { prefix: '', timeZone, limited })));
  }
  return found;
}
