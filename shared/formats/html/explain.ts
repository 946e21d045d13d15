// Says why a rule's fields are empty on a page. Whether they are is left to the code that extracts them.

import { isTraversal, parse, stringify } from 'css-what';
import type { Element } from 'domhandler';
import { startOf } from '../../base/excerpt.js';
import { compileField, type PageState } from './fields.js';
import type { PageText } from './page.js';
import { parseTree } from './parse-tree.js';
import { urlResolver } from './resolve-url.js';
import type { FieldOptions, RuleOptions } from './schema.js';
import { compileSelector } from './selector.js';
import { shownText } from './shown-text.js';
import { attributeOf, select, type Tree, textOf } from './tree.js';

export interface EmptyField {
  /** With dots, for a field within a field. `each` stands for the rule's own selector. */
  field: string;
  /** In how many of the elements that it was looked for in. */
  empty: number;
  of: number;
  why: string;
}

type Scope = Element | undefined;

const SHOWN_CHARS = 80;
/** A page with scripts and less text than this is probably filled in by them. */
const SHELL_CHARS = 50;

const quoted = (text: string): string =>
  JSON.stringify(text.length > SHOWN_CHARS ? `${startOf(text, SHOWN_CHARS).replace(/…$/, '')}…` : text);

function matches(tree: Tree, css: string | undefined, scope: Scope): Element[] {
  return css === undefined ? [scope ?? (tree.elements[0] as Element)] : [...select(tree, compileSelector(css), scope)];
}

/** The beginnings of a selector, longest first. */
function beginnings(css: string): string[] {
  const [chain = [], ...others] = parse(css.trim());
  if (others.length > 0) return [];
  return chain
    .flatMap((token, i) => (i < chain.length - 1 && !isTraversal(token) ? stringify([chain.slice(0, i + 1)]) : []))
    .reverse();
}

function whyNoMatch(tree: Tree, css: string, scope: Scope): string {
  if (scope && matches(tree, css, undefined).length > 0)
    return `\`${css}\` matches on the page, but not within the <${scope.name}> that it is looked for in`;
  const part = beginnings(css).find((beginning) => matches(tree, beginning, scope).length > 0);
  if (part) return `nothing matches \`${css}\`, though something matches \`${part}\``;
  const body = tree.elements.find(({ name }) => name === 'body');
  const isShell =
    body && textOf(body).trim().length < SHELL_CHARS && tree.elements.some(({ name }) => name === 'script');
  return `nothing matches \`${css}\`${isShell ? '; the page has next to no text, so its scripts may fill it in, and Weir runs none' : ''}`;
}

function whyEmpty(tree: Tree, { css, attr, type, locale, fields }: FieldOptions, scope: Scope): string {
  const elements = matches(tree, css, scope);
  const element = elements.find((found) => attr === undefined || attributeOf(found, attr) !== undefined) ?? elements[0];
  if (element === undefined) return whyNoMatch(tree, css ?? '', scope);
  if (fields) return 'all of its own fields are empty';
  const text = (attr === undefined ? shownText(element) : attributeOf(element, attr))?.trim();
  if (text === undefined)
    return `the <${element.name}> has no attribute ${attr}; it has ${Object.keys(element.attribs).join(', ') || 'none'}`;
  if (text === '') return `the ${attr === undefined ? 'text' : attr} of the <${element.name}> is blank`;
  return `${quoted(text)} does not read as type ${type}${type === 'number' || type === 'date' ? ` in locale ${locale}` : ''}`;
}

async function explainFields(
  page: PageState,
  fields: Record<string, FieldOptions>,
  scopes: readonly Scope[],
  { prefix, timeZone }: { prefix: string; timeZone: string },
): Promise<EmptyField[]> {
  const found: EmptyField[] = [];
  for (const [name, options] of Object.entries(fields)) {
    const field = prefix + name;
    const read = await compileField(options, timeZone, field);
    const empty = scopes.filter((scope) => (read(page, scope) ?? '') === '');
    if (empty.length > 0)
      found.push({ field, empty: empty.length, of: scopes.length, why: whyEmpty(page.tree, options, empty[0]) });
    if (options.fields === undefined) continue;
    const inner = scopes.flatMap((scope) =>
      matches(page.tree, options.css, scope).slice(0, options.many ? undefined : 1),
    );
    found.push(...(await explainFields(page, options.fields, inner, { prefix: `${field}.`, timeZone })));
  }
  return found;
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
  for (const { each, fields } of rules) {
    const scopes = each === undefined ? [undefined] : matches(tree, each, undefined);
    if (each !== undefined && scopes.length === 0)
      found.push({ field: 'each', empty: 1, of: 1, why: whyNoMatch(tree, each, undefined) });
    found.push(...(await explainFields(page, fields, scopes, { prefix: '', timeZone })));
  }
  return found;
}
