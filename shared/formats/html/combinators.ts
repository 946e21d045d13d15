// Joins compound selectors into whole ones. css-select does too, but it searches the same relatives again for each
// element that it tests, so that `h2 ~ p` or `div:has(h2) > p` costs the square of a page. Here each search is made once.
import { compile } from 'css-select';
import { isTraversal, SelectorType, type Selector as Token } from 'css-what';
import { type AnyNode, type Element, isTag } from 'domhandler';
import { after, before, pseudos } from './pseudo-classes.js';

export type Test = (element: Element) => boolean;
type Step = (element: Element) => Element | undefined;

export interface Setting {
  quirksMode: boolean;
  /** What `:scope` is for the test at hand. Without one, the root. */
  scope: Element | undefined;
}

/** Stands before a chain that may start at the scope or anywhere within it. */
export const WITHIN_SCOPE: Token = { type: SelectorType.Pseudo, name: 'within-scope', data: null };

const parentOf: Step = ({ parent }) => (parent && isTag(parent) ? parent : undefined);

export const isScope = (token: Token): boolean => token.type === SelectorType.Pseudo && token.name === 'scope';

const needsScope = (token: Token): boolean =>
  token === WITHIN_SCOPE ||
  isScope(token) ||
  (token.type === SelectorType.Pseudo && Array.isArray(token.data) && token.data.flat().some(needsScope));

/** Whether testing the token means looking at other elements too. */
const searches = (token: Token): boolean =>
  token === WITHIN_SCOPE ||
  (token.type === SelectorType.Pseudo && (Array.isArray(token.data) || token.name.endsWith('contains')));

type Memory = () => WeakMap<Element, boolean>;

/** A cache of answers about these tokens. Answers that depend on the scope are forgotten when the scope changes. */
function memoryFor(tokens: Token[], setting: Setting): Memory {
  let known = new WeakMap<Element, boolean>();
  if (!tokens.some(needsScope)) return () => known;
  let scope = setting.scope;
  return () => {
    if (scope !== setting.scope) [scope, known] = [setting.scope, new WeakMap()];
    return known;
  };
}

function remembered(test: Test, memory: Memory): Test {
  return (element) => {
    const known = memory();
    const answer = known.get(element) ?? test(element);
    known.set(element, answer);
    return answer;
  };
}

function atStep(step: Step, test: Test): Test {
  return (element) => {
    const relative = step(element);
    return relative !== undefined && test(relative);
  };
}

/** Whether the test holds for any element that one or more steps lead to, such as an ancestor or an earlier sibling. */
function atAnyStep(step: Step, test: Test, memory?: Memory): Test {
  return (element) => {
    const known = memory?.();
    let last = step(element);
    while (last && !known?.has(last) && !test(last)) last = step(last);
    const answer = last !== undefined && known?.get(last) !== false;
    if (known)
      for (let passed = step(element); passed && passed !== last; passed = step(passed)) known.set(passed, answer);
    return answer;
  };
}

const inAChild =
  (test: Test): Test =>
  ({ children }) =>
    children.some((child) => isTag(child) && test(child));

const both =
  (first: Test, second: Test): Test =>
  (element) =>
    first(element) && second(element);

function anyOf(tests: Test[]): Test {
  return tests.reduce((first, second) => (element) => first(element) || second(element));
}

/** Whether an element matches any of the chains. Throws if one is no selector. */
export function listTest(chains: Token[][], setting: Setting): Test {
  return anyOf(chains.map((chain) => chainTest(chain, setting)));
}

/** Compiles a chain, to be matched from its last compound back to its first. */
function chainTest(chain: Token[], setting: Setting): Test {
  const at = chain.findLastIndex(isTraversal);
  const own = compoundTest(chain.slice(at + 1), setting);
  if (at < 0) return own;
  const tokens = chain.slice(0, at);
  const left = at === 0 ? scopeTest(setting) : chainTest(tokens, setting);
  const memory = memoryFor(tokens, setting);
  switch (chain[at]?.type) {
    case SelectorType.Child:
      return both(own, atStep(parentOf, left));
    case SelectorType.Adjacent:
      return both(own, atStep(before, left));
    case SelectorType.Sibling:
      return both(own, atAnyStep(before, left, at === 0 ? undefined : memory));
    case SelectorType.Descendant:
      // Ancestors are few, so only a search among them is worth remembering.
      return both(own, atAnyStep(parentOf, left, tokens.some(isTraversal) ? memory : undefined));
    default:
      throw new Error('only a space, >, + and ~ join selectors');
  }
}

/** A chain in `:has()`, from its first combinator on. */
function relativeTest(chain: Token[], setting: Setting): Test {
  const [first, ...rest] = chain as [Token, ...Token[]];
  if (isScope(first) && rest[0] && isTraversal(rest[0])) return relativeTest(rest, setting);
  const tokens = isTraversal(first) ? rest : chain;
  const end = tokens.findIndex(isTraversal);
  const own = compoundTest(end < 0 ? tokens : tokens.slice(0, end), setting);
  const test = end < 0 ? own : both(own, relativeTest(tokens.slice(end), setting));
  const memory = memoryFor(chain, setting);
  if (first.type === SelectorType.Adjacent) return atStep(after, test);
  if (first.type === SelectorType.Sibling) return atAnyStep(after, test, memory);
  if (first.type === SelectorType.Child) return remembered(inAChild(test), memory);
  const inside: Test = remembered(
    inAChild((child) => test(child) || inside(child)),
    memory,
  );
  return inside;
}

function scopeTest(setting: Setting): Test {
  return (element) => (setting.scope ? element === setting.scope : parentOf(element) === undefined);
}

function compoundTest(tokens: Token[], setting: Setting): Test {
  if (tokens.length === 0) throw new Error('this one ends in a combinator');
  const simple = tokens.filter((token) => !searches(token) && !isScope(token));
  const tests = [
    ...(simple.length > 0 ? [simpleTest(simple, setting)] : []),
    ...(tokens.some(isScope) ? [scopeTest(setting)] : []),
    ...tokens.filter(searches).map((token) => searchTest(token, setting)),
  ];
  return tests.reduce(both);
}

function searchTest(token: Token, setting: Setting): Test {
  if (token === WITHIN_SCOPE) return anyOf([scopeTest(setting), atAnyStep(parentOf, scopeTest(setting))]);
  if (token.type !== SelectorType.Pseudo || !Array.isArray(token.data))
    return remembered(simpleTest([token], setting), memoryFor([], setting));
  if (token.data.length === 0) throw new Error(`:${token.name}() is empty`);
  if (token.name === 'has') return anyOf(token.data.map((chain) => relativeTest(chain, setting)));
  if (!['is', 'matches', 'where', 'not'].includes(token.name)) throw new Error(`Unknown pseudo-class :${token.name}`);
  const test = listTest(token.data, setting);
  return token.name === 'not' ? (element) => !test(element) : test;
}

function simpleTest(tokens: Token[], { quirksMode }: Setting): Test {
  return compile<AnyNode, Element>([tokens], { quirksMode, pseudos });
}
