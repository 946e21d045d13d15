import { isTraversal, parse, SelectorType, type Selector as Token } from 'css-what';
import type { Element } from 'domhandler';
import { isScope, listTest, type Setting, type Test, WITHIN_SCOPE } from './combinators.js';
import { formulaOf } from './pseudo-classes.js';

/** A CSS selector, compiled once and used on every page. */
export interface Selector {
  /** Where a match can be: inside the scope, the scope itself too, or also in that many of its later siblings. */
  readonly reach: 'inside' | 'self' | number;
  /** The tag name that every match has, if the selector gives one. Comparing it is much quicker than `matches`. */
  readonly tag: string | undefined;
  /** With a scope, the selector is relative to it, as in `> li` or `+ dd`. In quirks mode, classes and ids ignore case. */
  matches(element: Element, scope: Element | undefined, quirksMode: boolean): boolean;
}

const SCOPE: Token = { type: SelectorType.Pseudo, name: 'scope', data: null };

/** Throws if `css` is not a selector. */
export function compileSelector(css: string): Selector {
  const chains = parse(css.trim());
  if (chains.length === 0) throw new Error('this one is empty');

  const build = (scoped: boolean, quirksMode: boolean): { test: Test; setting: Setting } => {
    const setting = { quirksMode, scope: undefined };
    const tokens = prepare(chains);
    return { test: listTest(scoped ? tokens.map(withinScope) : tokens, setting), setting };
  };
  const variants = [build(false, false)];
  const siblings = Math.max(...chains.map(siblingsReached));

  return {
    tag: chains.length === 1 ? tagOf(chains[0] as Token[]) : undefined,
    reach: siblings || (chains.some((chain) => chain.some(isScope)) ? 'self' : 'inside'),
    matches(element, scope, quirksMode) {
      const variant = (scope ? 2 : 0) + (quirksMode ? 1 : 0);
      variants[variant] ??= build(scope !== undefined, quirksMode);
      const { test, setting } = variants[variant];
      setting.scope = scope;
      return test(element);
    },
  };
}

function tagOf(chain: Token[]): string | undefined {
  const first = chain[chain.findLastIndex(isTraversal) + 1];
  return first?.type === SelectorType.Tag && !/[A-Z]/.test(first.name) ? first.name.toLowerCase() : undefined;
}

/** css-select puts every tag name in lower case, but those like SVG's `textPath` keep their case in the tree. */
function prepare(chains: Token[][]): Token[][] {
  return chains.map((chain) =>
    chain.map((token): Token => {
      if (token.type === SelectorType.Pseudo && Array.isArray(token.data))
        return { ...token, data: prepare(token.data) };
      // A formula is parsed at its first use, which must not be on a page.
      if (token.type === SelectorType.Pseudo && token.name.startsWith('nth-')) formulaOf(token.data as string);
      const isCamelCase = token.type === SelectorType.Tag && /[a-z][A-Z]/.test(token.name);
      return isCamelCase
        ? { type: SelectorType.Pseudo, name: 'tag-in-any-case', data: token.name.toLowerCase() }
        : token;
    }),
  );
}

function withinScope(chain: Token[]): Token[] {
  if (isTraversal(chain[0] as Token)) return [SCOPE, ...chain];
  return chain.some(isScope) ? chain : [WITHIN_SCOPE, ...chain];
}

function siblingsReached(chain: Token[]): number {
  const scoped = withinScope(chain);
  let siblings = 0;
  for (const { type } of scoped[0] === WITHIN_SCOPE
    ? []
    : scoped.slice(scoped.findIndex(isScope)).filter(isTraversal)) {
    if (type === SelectorType.Sibling) return Number.POSITIVE_INFINITY;
    if (type !== SelectorType.Adjacent) break;
    siblings++;
  }
  return siblings;
}
