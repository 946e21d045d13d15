// Reads a code block back out of the markup that highlighters give it: its lines, without their numbers.
import { type Element, isTag, isText } from 'domhandler';
import { commonAttributes } from '../html/quick/nodes.js';
import { SCRIPT_MARKS, separatorOf } from '../html/shown-text.js';
import { UNSHOWN } from '../html/tree.js';
import { type Content, elementsIn, hasClass, nextElement, parentElement, textIn, walk } from './content.js';

const PREFORMATTED = new Set(['pre', 'listing', 'xmp', 'plaintext']);
/** A style sheet puts these on lines of their own, so the markup may have no line feed between them. */
const LINE = /(?:^|\s)(?:(?:code|token|ec|cm|view)-)?line(?:\s|$)/;
/** Doxygen and CodeMirror put such lines in a `<div>`. */
const LISTING = /(?:^|\s)(?:fragment|cm-content)(?:\s|$)/;
const GUTTER = /line[-_]?n(?:o|um)|gutter|(?:blob|crayon)-num|hljs-ln-n|select-none|(?:^|\s)(?:lnt?|gl)(?:\s|$)/i;
const CODE_CELL = /(?:^|[\s-])code(?:\s|$)/;
const ONLY_NUMBERS = /^[\d\s.:|]*$/;

/** Whether an element is a block of code: a `<pre>`, a `<code>` of several lines, or a listing of lines. */
export function isCodeBlock(content: Content, element: Element): boolean {
  if (element.name === 'table') return isCodeTable(content, element);
  if (element.name === 'div') {
    return hasClass(element, LISTING) && element.children.some((line) => isTag(line) && hasClass(line, LINE));
  }
  if (element.name !== 'code') return PREFORMATTED.has(element.name);
  const inner = elementsIn(element, content.step);
  if (inner.some(({ name }) => name === 'pre')) return true;
  if (inner.filter((part) => part.name === 'div' || hasClass(part, LINE)).length > 1) return true;
  // Within a sentence, a line feed in highlighted code is only where the author's editor wrapped it.
  const keepsLines =
    inner.some(({ name }) => name === 'br') ||
    /white-space\s*:\s*pre/i.test(element.attribs.style ?? '') ||
    (hasClass(element, /hljs|language-/) && /^(div|figure)$/.test(parentElement(element)?.name ?? ''));
  return keepsLines && textIn(element, content.step).includes('\n');
}

function isCodeTable(content: Content, table: Element): boolean {
  const row = table.children
    .filter(isTag)
    .find(({ name }) => name === 'tbody')
    ?.children.find(isTag);
  const [numbers, code, ...others] = row?.children.filter(isTag) ?? [];
  if (!numbers || !code || others.length > 0) return false;
  const holdsPre = (cell: Element): boolean => elementsIn(cell, content.step).some(({ name }) => name === 'pre');
  return isGutter(content, numbers) && (hasClass(code, CODE_CELL) || holdsPre(code));
}

/**
 * Whether an element holds line numbers. Its class alone is not enough, since Prism gives the class `line-numbers` to
 * the code itself.
 */
function isGutter({ step }: Content, element: Element): boolean {
  const isNamed =
    (hasClass(element, GUTTER) && !hasClass(element, LINE) && !/^(pre|code)$/.test(element.name)) ||
    /user-select\s*:\s*none/i.test(commonAttributes(element).style ?? '');
  if (isNamed) return ONLY_NUMBERS.test(textIn(element, step));
  // Chroma and others set a `<pre>` of numbers beside that of the code.
  const isColumn =
    element.name === 'td'
      ? elementsIn(element, step).some(({ name }) => name === 'pre')
      : element.name === 'pre' && hasClass(element, GUTTER);
  if (!isColumn || !nextElement(element)) return false;
  const numbers = textIn(element, step).split(/\s+/);
  return numbers.every((number, at) => Number(number) === Number(numbers[0]) + at);
}

export function codeOf(content: Content, block: Element): string {
  if (isGutter(content, block)) return '';
  const parts: string[] = [];
  let isAtLineStart = true;
  /** The kind of element that has just closed. A line feed is added for it, unless the markup has one next. */
  let ended: 'line' | 'empty line' | 'script' | undefined;

  function write(text: string): void {
    if (text === '') return;
    const owesLineFeed = ended === 'empty line' || (ended === 'line' && !isAtLineStart);
    if (owesLineFeed && !text.startsWith('\n')) parts.push('\n');
    if (ended === 'script' && /^\d/.test(text)) parts.push(' ');
    parts.push(text);
    [isAtLineStart, ended] = [text.endsWith('\n'), undefined];
  }

  function enterLine(isMarked: boolean): () => void {
    if (!isAtLineStart || ended === 'empty line') write('\n');
    const from = parts.length;
    return () => {
      if (isMarked && parts.length === from) ended = 'empty line';
      else if (ended !== 'empty line') ended = 'line';
    };
  }

  walk(content, block, (node) => {
    // The white space between a table's rows and cells is not shown.
    if (isText(node) && !/^t(able|body|r)$/.test((node.parent as Element).name)) {
      write(node.data.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' '));
    }
    if (!isTag(node) || UNSHOWN.has(node.name) || /^(button|svg)$/.test(node.name)) return false;
    if (isGutter(content, node)) return false;
    if (node.name === 'br') write('\n');
    const script = SCRIPT_MARKS.get(node.name);
    if (script) {
      write(script);
      return () => {
        ended = 'script';
      };
    }
    const isLine = node.name === 'tr' || node.name === 'li' || hasClass(node, LINE);
    // A `<span>` that is styled as a box is a line only if a line starts there.
    const isBlock = separatorOf(node) === '\n' && (node.name !== 'span' || isAtLineStart || ended === 'line');
    return isLine || isBlock ? enterLine(isLine) : true;
  });
  const code = parts.join('').trimEnd();
  return code.slice(code.lastIndexOf('\n', code.search(/\S/)) + 1);
}
