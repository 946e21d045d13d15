// css-select counts an element's earlier siblings at each test, which makes a long table cost the square of its rows.
import { type Element, isTag } from 'domhandler';
import nthCheck from 'nth-check';

interface Position {
  child: number;
  ofType: number;
  /** How many children its parent has of each name, and under `*` of any. */
  totals: Map<string, number>;
}

const besideAt =
  (side: 'prev' | 'next') =>
  (element: Element): Element | undefined => {
    let node = element[side];
    while (node && !isTag(node)) node = node[side];
    return node ?? undefined;
  };
export const [before, after] = [besideAt('prev'), besideAt('next')];

const positions = new WeakMap<Element, Position>();
const formulas = new Map<string, (index: number) => boolean>();

function positionOf(element: Element): Position {
  if (!positions.has(element)) {
    const siblings = element.parent?.children.filter(isTag) ?? [element];
    const totals = new Map([['*', siblings.length]]);
    for (const [child, sibling] of siblings.entries()) {
      const ofType = totals.get(sibling.name) ?? 0;
      positions.set(sibling, { child, ofType, totals });
      totals.set(sibling.name, ofType + 1);
    }
  }
  return positions.get(element) as Position;
}

function fromLast(element: Element, among: 'child' | 'ofType'): number {
  const position = positionOf(element);
  return (position.totals.get(among === 'child' ? '*' : element.name) ?? 1) - 1 - position[among];
}

/** The test for `2n+1` and the like. Throws if it is no formula. */
export function formulaOf(text: string | null | undefined): (index: number) => boolean {
  if (!text) throw new Error('a formula such as 2 or 2n+1 is missing');
  const formula = formulas.get(text) ?? nthCheck(text);
  formulas.set(text, formula);
  return formula;
}

export const pseudos: Record<string, (element: Element, argument?: string | null) => boolean> = {
  'nth-child': (element, formula) => formulaOf(formula)(positionOf(element).child),
  'nth-of-type': (element, formula) => formulaOf(formula)(positionOf(element).ofType),
  'nth-last-child': (element, formula) => formulaOf(formula)(fromLast(element, 'child')),
  'nth-last-of-type': (element, formula) => formulaOf(formula)(fromLast(element, 'ofType')),
  'first-of-type': (element) => positionOf(element).ofType === 0,
  'last-of-type': (element) => fromLast(element, 'ofType') === 0,
  'only-of-type': (element) => positionOf(element).totals.get(element.name) === 1,
  'first-child': (element) => before(element) === undefined,
  'last-child': (element) => after(element) === undefined,
  'only-child': (element) => before(element) === undefined && after(element) === undefined,
  'tag-in-any-case': (element, name) => element.name.toLowerCase() === name,
};
