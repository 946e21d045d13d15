// The converter builds a heavy tree of all that it is given, so a long page goes to it a piece at a time.
import { MAX_MARKDOWN_BLOCK, overLimit, stepCounter } from './limits.js';

/** Markdown is stored and fingerprinted, and a cut drops white space before it, so a new value may change long pages. */
const PIECE_CHARS = 100_000;

const TAG = /<(\/?)(\w+)/g;
const BLOCK = /^(div|p|h[1-6]|[uo]l|table|pre|blockquote)$/;
const HAS_NO_END_TAG = /^(br|hr|img|tr|td)$/;

/** Cuts cleaned HTML, in which every `<` starts a tag, before blocks that lie in nothing but `div`s. */
export function piecesOf(html: string, length = PIECE_CHARS): string[] {
  if (html.length <= length) return [html];
  const pieces: string[] = [];
  const open = { divs: 0, others: 0 };
  const step = stepCounter('write its Markdown');
  let piece = { start: 0, divs: 0, elements: 0 };

  function cut(end: number): void {
    for (const [unit, size] of [
      ['elements', piece.elements],
      ['characters', end - piece.start],
    ] as const) {
      if (size > MAX_MARKDOWN_BLOCK[unit])
        throw overLimit(MAX_MARKDOWN_BLOCK[unit], `${unit} in one block of Markdown`);
    }
    pieces.push('<div>'.repeat(piece.divs) + html.slice(piece.start, end));
    piece = { start: end, divs: open.divs, elements: 0 };
  }

  for (const { 1: slash, 2: name = '', index } of html.matchAll(TAG)) {
    if (!slash && open.others === 0 && index - piece.start >= length && BLOCK.test(name)) cut(index);
    if (!slash) piece.elements++;
    // Each quote or list around an element copies its lines, and makes them longer.
    step(open.others ** 2);
    if (!HAS_NO_END_TAG.test(name)) open[name === 'div' ? 'divs' : 'others'] += slash ? -1 : 1;
  }
  cut(html.length);
  return pieces;
}
