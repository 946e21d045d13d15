import { compile } from 'css-select';
import { isTraversal, parse, SelectorType, type Selector as Token } from 'css-what';
import type { AnyNode, Element } from 'domhandler';
import { formulaOf, pseudos } from './pseudo-classes.js';

/** A CSS selector, compiled once and used on every page. */
export interface Selector {
  /** Where a match can be: inside the scope, the scope itself too, or also in that many of its later siblings. */
  readonly reach: 'inside' | 'self' | number;
  /** With a scope, the selector is relative to it, as in `> li` or `+ dd`. In quirks mode, classes and ids ignore case. */
  matches(element: Element, scope: Element | undefined, quirksMode: boolean): boolean;
}

type Test = (element: Element) => boolean;

const SCOPE: Token = { type: SelectorType.Pseudo, name: 'scope', data: null };
const DESCENDANT: Token = { type: SelectorType.Descendant };

/** Throws if `css` is not a selector. */
export function compileSelector(css: string): Selector {
  const chains = parse(css.trim());
  if (chains.length === 0) throw new Error('this one is empty');
  if (chains.some((chain) => isTraversal(chain.at(-1) as Token))) throw new Error('this one ends in a combinator');

  // css-select reads this array at each match, so one compiled test serves every scope.
  const context: Element[] = [undefined as never];
  const build = (scoped: boolean, quirksMode: boolean): Test => {
    // It rearranges the tokens that it is given, and what it caches about ancestors would be wrong in the next scope.
    const tokens = prepare(parse(css.trim()));
    if (!scoped) return compile<AnyNode, Element>(tokens, { quirksMode, pseudos });
    const options = { quirksMode, pseudos, context, cacheResults: false, relativeSelector: false };
    return compile<AnyNode, Element>(tokens.map(withinScope), options);
  };
  const variants: (Test | undefined)[] = [build(false, false)];
  const siblings = Math.max(...chains.map(siblingsReached));

  return {
    reach: siblings || (chains.some((chain) => chain.some(isScope)) ? 'self' : 'inside'),
    matches(element, scope, quirksMode) {
      if (scope) context[0] = scope;
      const variant = (scope ? 2 : 0) + (quirksMode ? 1 : 0);
      variants[variant] ??= build(scope !== undefined, quirksMode);
      return variants[variant](element);
    },
  };
}

/** css-select puts every tag name in lower case, but those like SVG's `textPath` keep their case in the tree. */
function prepare(chains: Token[][]): Token[][] {
  return chains.map((chain) =>
    chain.map((token): Token => {
      if (token.type === SelectorType.Pseudo && Array.isArray(token.data))
        return { ...token, data: prepare(token.data) };
      // A formula is parsed at its first use, which must not be on a page.
      if (token.type === SelectorType.Pseudo && token.name in pseudos) formulaOf(token.data as string);
      const isCamelCase = token.type === SelectorType.Tag && /[a-z][A-Z]/.test(token.name);
      return isCamelCase
        ? { type: SelectorType.Pseudo, name: 'tag-in-any-case', data: token.name.toLowerCase() }
        : token;
    }),
  );
}

function withinScope(chain: Token[]): Token[] {
  if (isTraversal(chain[0] as Token)) return [SCOPE, ...chain];
  return chain.some(isScope) ? chain : [SCOPE, DESCENDANT, ...chain];
}

function isScope(token: Token): boolean {
  return token.type === SelectorType.Pseudo && token.name === 'scope';
}

function siblingsReached(chain: Token[]): number {
  const scoped = withinScope(chain);
  let siblings = 0;
  for (const { type } of scoped.slice(scoped.findIndex(isScope)).filter(isTraversal)) {
    if (type === SelectorType.Sibling) return Number.POSITIVE_INFINITY;
    if (type !== SelectorType.Adjacent) break;
    siblings++;
  }
  return siblings;
}
