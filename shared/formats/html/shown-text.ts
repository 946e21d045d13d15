// An element's text as a reader sees it: blocks and cells apart, and words whole across inline tags.
import { type Element, isTag, isText } from 'domhandler';
import { styleOf } from './quick/nodes.js';
import { isHidden, UNSHOWN } from './tree.js';

/** What a browser's own style sheet puts on lines of its own. */
const BLOCKS = new Set(
  `address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure footer
  form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre search
  section summary table tbody tfoot thead title tr ul xmp`.split(/\s+/),
);
/** Boxes that stand side by side. `text` is SVG's. */
const CELLS = new Set(['td', 'th', 'button', 'select', 'textarea', 'text']);
/** A ruby's reading and its brackets, and the source that MathML carries beside a formula. */
export const ANNOTATIONS = new Set(['rt', 'rtc', 'rp', 'annotation', 'annotation-xml']);
export const SCRIPT_MARKS = new Map([
  ['sup', '^'],
  ['sub', '_'],
]);
const DISPLAY = /(?:^|;)\s*display\s*:\s*(?:(block|flex|grid|list-item|table(?:-row)?)|table-cell)\s*(?:[;!]|$)/i;

/** Characters to write at the start and the end of each tag, in place of white space. */
export interface TagEdges {
  inline: string;
  block: string;
}

/**
 * White space is added only where the page has none. Raised or lowered digits that would run into others are marked:
 * `2<sup>64</sup>` is `2^64`.
 */
export function shownText(root: Element, edges?: TagEdges): string {
  const parts: string[] = [];
  let last = '';
  /** What must part the next text from the last, if that is not white space already. */
  let gap = '';
  /** What must part the next text from the last, but only if digits would meet. */
  let digitGap = '';

  function write(text: string): void {
    if (text === '') return;
    if (gap && last.trim() && !/^\s/.test(text)) parts.push(gap);
    else if (digitGap && /\d/.test(last) && (digitGap === ' ' ? /^\d/ : /^[-+−]?\d/).test(text)) parts.push(digitGap);
    parts.push(text);
    [last, gap, digitGap] = [text.slice(-1), '', ''];
  }

  function edge(separator: string, betweenDigits: string | undefined): void {
    if (edges) parts.push(separator ? edges.block : edges.inline);
    else if (separator && gap !== '\n') gap = separator;
    digitGap = betweenDigits ?? digitGap;
  }

  function visit(parent: Element): void {
    for (const child of parent.children) {
      if (isText(child)) write(child.data);
      if (!isTag(child) || UNSHOWN.has(child.name) || ANNOTATIONS.has(child.name)) continue;
      if (child.name === 'br') {
        write(edges?.block ?? '\n');
        continue;
      }
      const [separator, mark] = [separatorOf(child), SCRIPT_MARKS.get(child.name)];
      // Hidden digits, such as a table's sort key, must not join the visible ones.
      const opening = mark ?? (isHidden(child) ? ' ' : undefined);
      edge(separator, opening);
      visit(child);
      edge(separator, opening && ' ');
    }
  }

  visit(root);
  return parts.join('');
}

export function separatorOf(element: Element): string {
  const { name } = element;
  const style = styleOf(element);
  const display = style && DISPLAY.exec(style);
  if (display) return display[1] ? '\n' : ' ';
  if (BLOCKS.has(name)) return '\n';
  return CELLS.has(name) ? ' ' : '';
}
