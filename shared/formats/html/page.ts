// The one way in to the HTML parser: text goes in, and plain data comes out. No tree is seen outside this folder.
import type { Element } from 'domhandler';
import type { JsonObject } from '../../base/records/json.js';
import { compileRule } from './fields.js';
import { counter, MAX_GIVEN_CHARS } from './limits.js';
import { type Links, linksOf } from './links.js';
import { type Outline, outlineOf } from './outline.js';
import type { PageState } from './page-state.js';
import { parseTree } from './parse-tree.js';
import { refreshOf } from './refresh.js';
import { type ResolveUrl, urlResolver } from './resolve-url.js';
import type { MarkdownOptions, RuleOptions } from './schema.js';
import { compileSelector } from './selector.js';
import { select, type Tree } from './tree.js';

/** `default` is the rule that gives a page's title, description, Markdown and JSON-LD. */
export type Rule = RuleOptions | 'default';

export interface PagePlan {
  rules: readonly Rule[];
  /** `false` for no links, `true` for the usual ones, or a selector. */
  links: boolean | string;
  timeZone: string;
  /** The selectors that `has` may be asked about. */
  sought?: readonly string[];
  markdown?: MarkdownOptions;
}

export interface PageText {
  html: string;
  url: string;
  encoding: string;
  /** False if the bytes that `html` was decoded from had no zero among them. */
  mayHoldNul?: boolean;
}

export interface Extraction {
  rule: Rule;
  records: JsonObject[];
  /** The required fields that had no value. */
  missing: string[];
}

export interface PageContent {
  /** One for each rule that was asked for. */
  extractions: Extraction[];
  /** How many values did not fit their type. */
  unreadable: number;
  links: Links;
  /** Resolves a link against the page's `<base>`. */
  resolve: ResolveUrl;
  /** The `content` of each `<meta name>`, by its name in lower case, joined by commas. */
  meta: Map<string, string>;
  outline: Outline;
  /** The URL of its `<link rel=canonical>`, unless it has none, or several that differ. */
  canonical(): string | undefined;
  /** Whether one of the plan's `sought` selectors matches anything. */
  has(selector: string): boolean;
}

/** Applies those of the plan's rules that it is given. Throws a `Failure` for a page beyond the parser's limits. */
export type PageReader = (page: PageText, rules: readonly Rule[]) => PageContent;

export async function pageReader(plan: PagePlan): Promise<PageReader> {
  const compiled = new Map<Rule, (page: PageState) => JsonObject[]>();
  for (const rule of plan.rules) compiled.set(rule, await compile(rule, plan));
  const linkSelector = typeof plan.links === 'string' ? compileSelector(plan.links) : undefined;
  const sought = new Map(plan.sought?.map((css) => [css, compileSelector(css)]));
  const excluded = plan.markdown?.exclude.map(compileSelector) ?? [];

  return ({ html, url, encoding, mayHoldNul }, rules) => {
    const tree = parseTree(html, mayHoldNul);
    const give = counter(MAX_GIVEN_CHARS, 'characters in its fields and links');
    const base = baseOf(tree, url, encoding);
    const resolveFreely = urlResolver(base, encoding);
    const resolve: ResolveUrl = (reference) => {
      give(base.length + reference.length);
      return resolveFreely(reference);
    };
    const isExcluded = (element: Element): boolean =>
      excluded.some((selector) => selector.matches(element, undefined, tree.quirksMode));
    const excludes = excluded.length > 0 ? isExcluded : undefined;
    const state: PageState = { tree, resolve, give, excludes, missing: new Set(), unreadable: 0 };
    const extractions = rules.map((rule) => {
      state.missing.clear();
      return { rule, records: compiled.get(rule)?.(state) ?? [], missing: [...state.missing] };
    });
    const links = plan.links
      ? linksOf(tree, linkSelector)
      : { followed: new Set<string>(), nofollow: new Set<string>() };
    const has = (css: string): boolean => {
      const selector = sought.get(css);
      return selector !== undefined && !select(tree, selector).next().done;
    };
    const outline = outlineOf(tree);
    const canonical = (): string | undefined => canonicalOf(tree, resolve);
    return { extractions, unreadable: state.unreadable, links, resolve, meta: metaOf(tree), outline, has, canonical };
  };
}

/** Where the page's `<meta>` sends a browser with no delay. */
export function instantRefresh({ html, url, encoding }: PageText): URL | undefined {
  const tree = parseTree(html);
  const refresh = tree.named('meta').map(refreshOf).find(Boolean);
  return refresh?.seconds === 0 ? urlResolver(baseOf(tree, url, encoding), encoding)(refresh.href) : undefined;
}

async function compile(rule: Rule, { timeZone, markdown }: PagePlan): Promise<(page: PageState) => JsonObject[]> {
  if (rule !== 'default') return compileRule(rule, timeZone);
  const { defaultRecord } = await import('./default-record.js');
  return (page) => [defaultRecord(page, markdown?.content ?? 'main')];
}

function baseOf({ named }: Tree, url: string, encoding: string): string {
  const href = named('base').find(({ attribs }) => attribs.href !== undefined)?.attribs.href;
  const base = href === undefined ? undefined : urlResolver(url, encoding)(href);
  return base && base.protocol !== 'data:' && base.protocol !== 'javascript:' ? base.href : url;
}

function canonicalOf({ named }: Tree, resolve: ResolveUrl): string | undefined {
  const links = named('link').filter(({ attribs }) => /(^|\s)canonical(\s|$)/i.test(attribs.rel ?? ''));
  const urls = new Set(links.map(({ attribs }) => resolve(attribs.href ?? '')?.href));
  return urls.size === 1 ? [...urls][0] : undefined;
}

function metaOf({ named }: Tree): Map<string, string> {
  const meta = new Map<string, string>();
  for (const { attribs } of named('meta')) {
    const key = attribs.name?.trim().toLowerCase();
    if (key) meta.set(key, (meta.has(key) ? `${meta.get(key)},` : '') + (attribs.content ?? ''));
  }
  return meta;
}
