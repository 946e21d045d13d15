import { compile, type Options } from 'css-select';
import { isTraversal, parse, SelectorType, type Selector as Token } from 'css-what';
import type { AnyNode, Element } from 'domhandler';

/** A CSS selector, compiled once and used on every page. */
export interface Selector {
  readonly css: string;
  /** True if it can match the scope itself or the scope's siblings, as `:scope` and `+ dd` do. */
  readonly looksAround: boolean;
  /** The test for elements within `scope`, good until the next call. In quirks mode, classes and ids ignore case. */
  matcher(scope: Element | undefined, quirksMode: boolean): (element: Element) => boolean;
}

const SCOPE: Token = { type: SelectorType.Pseudo, name: 'scope', data: null };
const DESCENDANT: Token = { type: SelectorType.Descendant };

/** Throws if `css` is not a selector. */
export function compileSelector(css: string): Selector {
  const chains = parse(css);
  if (chains.length === 0) throw new Error('it is empty');
  if (chains.some((chain) => isTraversal(chain.at(-1) as Token))) throw new Error('it ends in a combinator');

  // css-select reads this array at each match, so one compiled test serves every scope.
  const context: Element[] = [undefined as never];
  const build = (scoped: boolean, quirksMode: boolean): ((element: Element) => boolean) => {
    // Cached ancestor matches would be wrong in the next scope.
    const options: Options<AnyNode, Element> = scoped
      ? { quirksMode, context, cacheResults: false, relativeSelector: false }
      : { quirksMode };
    return compile(scoped ? parse(css).map(withinScope) : parse(css), options);
  };
  const variants = [build(false, false)];

  return {
    css,
    looksAround: chains.some((chain) => chain.some(isScope) || startsWithSibling(chain)),
    matcher(scope, quirksMode) {
      if (scope) context[0] = scope;
      const variant = (scope ? 2 : 0) + (quirksMode ? 1 : 0);
      variants[variant] ??= build(scope !== undefined, quirksMode);
      return variants[variant];
    },
  };
}

function withinScope(chain: Token[]): Token[] {
  if (isTraversal(chain[0] as Token)) return [SCOPE, ...chain];
  return chain.some(isScope) ? chain : [SCOPE, DESCENDANT, ...chain];
}

function isScope(token: Token): boolean {
  return token.type === SelectorType.Pseudo && token.name === 'scope';
}

function startsWithSibling([first]: Token[]): boolean {
  return first?.type === SelectorType.Adjacent || first?.type === SelectorType.Sibling;
}
