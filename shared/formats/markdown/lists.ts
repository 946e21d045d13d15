// The numbers that a browser shows before the items of an ordered list.
import { type Element, isTag } from 'domhandler';
import { isHidden } from '../html/tree.js';
import { type Content, chosen, walk } from './content.js';

/** A number that Markdown can write, or a label such as `b.` or `iv.` that it has no list for. */
export type ItemNumber = number | string;

export const LISTS = new Set(['ul', 'ol', 'menu', 'dir']);

const MAX_MARKDOWN_NUMBER = 999_999_999;
const STYLE = /list-style(?:-type)?\s*:\s*(none|disc|circle|square|decimal|(?:low|upp)er-(?:alpha|latin|roman))/i;
const TYPES = new Map([
  ['1', 'decimal'],
  ['a', 'lower-alpha'],
  ['A', 'upper-alpha'],
  ['i', 'lower-roman'],
  ['I', 'upper-roman'],
]);
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

/** Adds the numbers of one list's items to `numbers`. An item that shows none is not added. */
export function numberItems(content: Content, list: Element, numbers: Map<Element, ItemNumber>): void {
  const items: Element[] = [];
  // An item that is not chosen as content still takes its number.
  const numbered = chosen(content, content.roots, (element) => isHidden(element) && content.omits(element));
  walk(numbered, list, (node) => {
    if (isTag(node) && node.name === 'li') items.push(node);
    return isTag(node) && node.name !== 'li' && !LISTS.has(node.name);
  });
  const isReversed = list.attribs.reversed !== undefined;
  const listStyle = styleOf(list) ?? 'decimal';
  let next = integerOf(list.attribs.start) ?? (isReversed ? items.length : 1);
  for (const item of items) {
    const value = integerOf(item.attribs.value) ?? next;
    next = value + (isReversed ? -1 : 1);
    const number = spell(value, styleOf(item) ?? listStyle);
    if (number !== undefined) numbers.set(item, number);
  }
}

function integerOf(text = ''): number | undefined {
  const value = Number.parseInt(text, 10);
  return Math.abs(value) < 2 ** 31 ? value : undefined;
}

const styleOf = ({ attribs }: Element): string | undefined =>
  STYLE.exec(attribs.style ?? '')?.[1]?.toLowerCase() ?? TYPES.get(attribs.type ?? '');

function spell(value: number, style: string): ItemNumber | undefined {
  if (/^(none|disc|circle|square)$/.test(style)) return undefined;
  const isRoman = style.endsWith('roman');
  if (style === 'decimal' || value < 1 || (isRoman && value >= 4000)) {
    return value >= 0 && value <= MAX_MARKDOWN_NUMBER ? value : `${value}.`;
  }
  const label = isRoman ? roman(value) : letters(value);
  return `${style.startsWith('upper') ? label.toUpperCase() : label}.`;
}

function roman(value: number): string {
  let [text, rest] = ['', value];
  for (const [digits, worth] of Object.entries(ROMAN)) for (; rest >= worth; rest -= worth) text += digits;
  return text;
}

function letters(value: number): string {
  let text = '';
  for (let rest = value; rest > 0; rest = Math.floor((rest - 1) / 26)) {
    text = String.fromCharCode(97 + ((rest - 1) % 26)) + text;
  }
  return text;
}
