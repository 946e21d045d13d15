// Finds a formula in the markup of MathML, KaTeX, MathJax or MediaWiki, and gives it once, as TeX.
import { type Element, isTag, isText } from 'domhandler';
import type { Counter } from '../html/limits.js';
import { textOf } from '../html/tree.js';
import { elementsIn, hasClass, nextElement, textIn } from './content.js';

export interface Formula {
  /** Empty for a drawing of a formula, whose characters are not in reading order. */
  tex: string;
  /** Whether it stands on a line of its own. */
  isDisplay: boolean;
}

/** Elements with these classes hold a rendered formula, and usually the MathML that it was made from. */
const RENDERED =
  /(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_(?:Preview|Display|SVG|SVG_Display|CHTML|MathML))?)(?:\s|$)/;
/** Elements with these classes hold TeX between delimiters, for a script to render. */
const UNRENDERED = /(?:^|\s)(?:math|arithmatex|math-container|math-tex)(?:\s|$)/;
const DELIMITERS = [
  ['\\(', '\\)', false],
  ['\\[', '\\]', true],
  ['$$', '$$', true],
  ['$', '$', false],
] as const;
/** Below this depth, a formula's parts are only listed. */
const MAX_DEPTH = 64;

export function formulaOf(element: Element, step: Counter): Formula | undefined {
  const { name } = element;
  if (name === 'math') return { tex: texOfMath(element, step), isDisplay: element.attribs.display === 'block' };
  if (isTexScript(element))
    return { tex: textOf(element).trim(), isDisplay: /mode=display/.test(element.attribs.type ?? '') };
  if (name === 'mjx-container' || hasClass(element, RENDERED)) return renderedFormula(element, step);
  if (!hasClass(element, UNRENDERED) || element.children.some((child) => isTag(child) && child.name !== 'a')) return;
  const text = textIn(element, step);
  if (text.startsWith('\\begin{')) return { tex: text, isDisplay: true };
  const [open, close, isDisplay = false] = DELIMITERS.find(([a, b]) => text.startsWith(a) && text.endsWith(b)) ?? [];
  return open && close ? { tex: text.slice(open.length, -close.length).trim(), isDisplay } : undefined;
}

const isTexScript = (element: Element | undefined): boolean =>
  element?.name === 'script' && /^math\/(tex|asciimath)/i.test(element.attribs.type ?? '');

function renderedFormula(element: Element, step: Counter): Formula | undefined {
  // MathJax 2 leaves the source in a script, after a preview and a drawing.
  const next = nextElement(element);
  const source = next && hasClass(next, RENDERED) ? nextElement(next) : next;
  if (hasClass(element, /MathJax/) && isTexScript(source)) return { tex: '', isDisplay: false };
  const inner = elementsIn(element, step);
  // Some sites give the class to a whole page that has formulas, or to TeX that is yet to be drawn.
  if (inner.some(({ name }) => /^(p|li|h[1-6])$/.test(name))) return undefined;
  const math = inner.find(({ name }) => name === 'math');
  const written = [element, ...inner].map(({ attribs }) => attribs['data-latex'] ?? attribs.alt).find(Boolean);
  return {
    tex: math
      ? texOfMath(math, step)
      : (written ?? element.attribs['aria-label'] ?? (inner.length === 0 ? textIn(element, step) : '')),
    isDisplay:
      math?.attribs.display === 'block' || element.attribs.display === 'true' || hasClass(element, /[-_]display/i),
  };
}

function texOfMath(math: Element, step: Counter): string {
  const source = elementsIn(math, step).find(
    ({ name, attribs }) => name === 'annotation' && /\b(la)?tex$/i.test(attribs.encoding ?? ''),
  );
  return ((source && textOf(source)) || math.attribs.alttext || texOf(math, 0)).trim();
}

const escapeTex = (text: string): string =>
  text
    .replace(/[\u2061-\u2064]/g, '')
    .replace(/[\\{}%#&$_]/g, (char) => (char === '\\' ? '\\backslash ' : `\\${char}`));

function texOf(element: Element, depth: number): string {
  const { name, attribs, children } = element;
  if (/^(annotation(-xml)?|mphantom|none)$/.test(name)) return '';
  if (name === 'mtext' || name === 'ms') return `\\text{${escapeTex(textOf(element))}}`;
  if (depth > MAX_DEPTH || /^m[ino]$/.test(name)) {
    const token = escapeTex(textOf(element, ' ').trim());
    return name === 'mi' && /^[a-z]{2,}$/i.test(token) ? `\\mathrm{${token}}` : token;
  }
  const nodes = children.filter((child) => isTag(child) || (isText(child) && child.data.trim() !== ''));
  const parts = nodes.map((node) => (isTag(node) ? texOf(node, depth + 1) : isText(node) ? escapeTex(node.data) : ''));
  const [first = '', second = '', third = ''] = parts;
  const base = /^(.|[\d.]+)$/u.test(first) ? first : `{${first}}`;
  switch (name) {
    case 'mfrac':
      return /^0[a-z]*$/.test(attribs.linethickness ?? '')
        ? `{${first} \\atop ${second}}`
        : `\\frac{${first}}{${second}}`;
    case 'msup':
      return `${base}^{${second}}`;
    case 'msub':
      return `${base}_{${second}}`;
    case 'msubsup':
    case 'munderover':
      return `${base}_{${second}}^{${third}}`;
    case 'mover':
      return `\\overset{${second}}{${first}}`;
    case 'munder':
      return `\\underset{${second}}{${first}}`;
    case 'msqrt':
      return `\\sqrt{${inRow(parts)}}`;
    case 'mroot':
      return `\\sqrt[${second}]{${first}}`;
    case 'mfenced':
      return (
        escapeTex(attribs.open ?? '(') + parts.join(attribs.separators?.[0] ?? ', ') + escapeTex(attribs.close ?? ')')
      );
    case 'mtable':
      return `\\begin{matrix}${parts.join(' \\\\ ')}\\end{matrix}`;
    case 'mtr':
    case 'mlabeledtr':
      return parts.join(' & ');
    case 'mmultiscripts': {
      const split = nodes.findIndex((node) => isTag(node) && node.name === 'mprescripts');
      return split < 0
        ? base + scripts(parts.slice(1))
        : `{}${scripts(parts.slice(split + 1))}${base}${scripts(parts.slice(1, split))}`;
    }
    case 'semantics':
    case 'maction':
      return first;
    default:
      return inRow(parts);
  }
}

/** MathML lists scripts in pairs, the lower one first. */
const scripts = (parts: string[]): string =>
  parts.map((part, at) => part && `${at % 2 ? '^' : at > 0 ? '{}_' : '_'}{${part}}`).join('');

/** TeX ignores a plain space, so two numbers are separated by a visible one. */
const inRow = (parts: string[]): string =>
  parts
    .filter(Boolean)
    .map((part, at, all) => (/^\d/.test(part) && /\d/.test(all[at - 1]?.at(-1) ?? '') ? `\\ ${part}` : part))
    .join('');
