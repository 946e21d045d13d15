// css-select counts an element's earlier siblings at each test, which makes a long table cost the square of its rows.
import { type Element, isTag } from 'domhandler';
import nthCheck from 'nth-check';

interface Position {
  child: number;
  ofType: number;
}

const positions = new WeakMap<Element, Position>();
const formulas = new Map<string, (index: number) => boolean>();

function positionOf(element: Element): Position {
  if (!positions.has(element)) {
    const seen = new Map<string, number>();
    for (const [child, sibling] of (element.parent?.children.filter(isTag) ?? [element]).entries()) {
      const ofType = seen.get(sibling.name) ?? 0;
      positions.set(sibling, { child, ofType });
      seen.set(sibling.name, ofType + 1);
    }
  }
  return positions.get(element) as Position;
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
  'tag-in-any-case': (element, name) => element.name.toLowerCase() === name,
};
