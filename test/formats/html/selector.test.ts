// Weir joins compound selectors itself. The reference here is the standard's definition, written out with no shortcut.
import { is } from 'css-select';
import { type Element, isTag } from 'domhandler';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTree } from '../../../shared/formats/html/parse-tree.js';
import { compileSelector } from '../../../shared/formats/html/selector.js';
import { descendants, select } from '../../../shared/formats/html/tree.js';

interface Compound {
  simple: string;
  pseudo?: { name: string; chain: Link[] } | undefined;
}
type Link = [combinator: string, compound: Compound];

const simple = fc.constantFrom(
  ...'* * div span .a :first-child :last-child :only-child :nth-child(2) :nth-last-child(odd)'.split(' '),
  ...':first-of-type :last-of-type :only-of-type :nth-of-type(2) :nth-last-of-type(2) :contains(x)'.split(' '),
);
const chainOf = (compound: fc.Arbitrary<Compound>, maxLength: number) =>
  fc.array(fc.tuple(fc.constantFrom(' ', ' ', '>', '+', '~'), compound), { minLength: 1, maxLength });
const pseudo = fc.record({ name: fc.constantFrom('has', 'is', 'not'), chain: chainOf(fc.record({ simple }), 2) });
const selectors = chainOf(fc.record({ simple, pseudo: fc.option(pseudo, { nil: undefined, freq: 2 }) }), 3);

function markup(depth: number): fc.Arbitrary<string> {
  const text = fc.constantFrom('', 'x', '<!---->');
  if (depth === 0) return text;
  const element = fc
    .tuple(fc.constantFrom('div', 'span'), fc.constantFrom('', ' class=a'), markup(depth - 1), text)
    .map(([name, attributes, inner, tail]) => `<${name}${attributes}>${inner}</${name}>${tail}`);
  return fc.array(element, { maxLength: 4 }).map((parts) => parts.join(''));
}

function written(chain: Link[], isRelative: boolean): string {
  const links = chain.map(([combinator, { simple, pseudo }], at) => {
    const suffix = pseudo ? `:${pseudo.name}(${written(pseudo.chain, pseudo.name === 'has')})` : '';
    return `${at > 0 || isRelative ? combinator : ''} ${simple}${suffix}`;
  });
  return links.join(' ').trim();
}

function relatives(element: Element, combinator: string): Element[] {
  if (combinator === ' ') return descendants(element);
  if (combinator === '>') return element.children.filter(isTag);
  const siblings = element.parent?.children.filter(isTag) ?? [];
  return siblings.slice(siblings.indexOf(element) + 1).slice(0, combinator === '+' ? 1 : undefined);
}

/** What the chain leads to from these elements, which are tried against its first compound. */
function reached(start: Element[], chain: Link[], all: Element[]): Element[] {
  return chain.reduce((found, [combinator, { simple, pseudo }], at) => {
    const tried = at === 0 ? found : [...new Set(found.flatMap((element) => relatives(element, combinator)))];
    const listed = pseudo && pseudo.name !== 'has' ? reached(all, pseudo.chain, all) : [];
    const fits = (element: Element) =>
      pseudo?.name === 'has'
        ? reached(relatives(element, pseudo.chain[0][0]), pseudo.chain, all).length > 0
        : listed.includes(element) === (pseudo?.name === 'is');
    return tried.filter((element) => is(element, simple) && fits(element));
  }, start);
}

test('a selector finds what its definition says, in a page and from each element of it', () => {
  let matches = 0;
  const property = fc.property(markup(3), selectors, (html, chain) => {
    const tree = parseTree(html);
    const all = tree.elements;
    const places = (found: Iterable<Element>) => [...found].map((one) => all.indexOf(one)).sort((a, b) => a - b);
    const inPage = places(select(tree, compileSelector(written(chain, false))));
    expect(inPage).toEqual(places(reached(all, chain, all)));
    matches += inPage.length;

    const relative = compileSelector(`:scope ${written(chain, true)}`);
    for (const scope of all.slice(2, 8)) {
      expect(places(select(tree, relative, scope))).toEqual(places(reached(relatives(scope, chain[0][0]), chain, all)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.PAGES ?? 200) });
  expect(matches).toBeGreaterThan(150);
});

test.each(['h2 ~ p', 'p:has(~ h2)', 'div:has(h2) > p', 'div div div div div h2 p', 'p:nth-last-of-type(2n)'])(
  '%s looks at each element a few times, however many there are',
  (css) => {
    const tree = parseTree(`${'<div>'.repeat(20)}${'<p>'.repeat(500)}`);
    let looks = 0;
    for (const element of tree.elements) {
      const { name } = element;
      Object.defineProperty(element, 'name', { get: () => ++looks && name });
    }
    Array.from(select(tree, compileSelector(css)));
    expect(looks).toBeLessThan(30 * tree.elements.length);
  },
);

test("searches from a scope use up a page's steps, one for each element that they go over", () => {
  const tree = parseTree(`<div>${'<p>'.repeat(999)}`);
  const search = () => [...select(tree, compileSelector('p'), tree.elements[3])];
  tree.step(50_000_000 - 1000);
  expect(search()).toHaveLength(999);
  expect(search).toThrow('limit of 50,000,000 steps to match its selectors');
});
