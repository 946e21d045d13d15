// unpdf is pinned, since its releases after 1.7.0 ask for Node 22. Only PDF.js's parser is used, and never its viewer,
// which is the part that runs a PDF's scripts.
import { getDocumentProxy } from 'unpdf';
import { escapeBareUrls, escapeLineStart, escapeText } from '../markdown/escape.js';
import type { DocumentText } from './protocol.js';

/** A step down of more than this many times the text's height starts a paragraph. */
const PARAGRAPH_GAP = 1.7;

interface Piece {
  str: string;
  hasEOL: boolean;
  height: number;
  /** A matrix whose last number is the height of the baseline on the page. */
  transform: number[];
}

/** A PDF has only pieces of text and their places, so lines are kept, and paragraphs are told by the gaps. */
function paragraphsOf(pieces: Piece[]): string[] {
  const parts: string[] = [];
  let last: Piece | undefined;
  let isNewLine = false;
  for (const piece of pieces) {
    if (last && isNewLine && piece.str.trim() !== '') {
      const gap = Math.abs((last.transform[5] ?? 0) - (piece.transform[5] ?? 0));
      parts.push(gap > PARAGRAPH_GAP * Math.min(last.height, piece.height) ? '\n\n' : '\n');
    }
    parts.push(piece.str.replace(/[\s\0]+/g, ' '));
    if (piece.str.trim() !== '') [last, isNewLine] = [piece, false];
    isNewLine ||= piece.hasEOL;
  }
  return parts.join('').split('\n\n');
}

const asMarkdown = (paragraph: string): string =>
  paragraph
    .split('\n')
    .map((line) => escapeLineStart(escapeBareUrls(escapeText(line.trim()), false)))
    .join('\n');

const stated = (value: unknown): string | null => (typeof value === 'string' && value.trim()) || null;

export async function pdfText(body: Buffer): Promise<DocumentText> {
  // Without `stopAtErrors`, a damaged page would give part of its text in silence.
  const pdf = await getDocumentProxy(new Uint8Array(body), { stopAtErrors: true, verbosity: 0 });
  const pages: string[][] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    const { items } = await page.getTextContent();
    pages.push(paragraphsOf(items.filter((item) => 'str' in item)));
    page.cleanup();
  }
  const info = (await pdf.getMetadata()).info as { Title?: unknown; Subject?: unknown };
  const markdown = pages.flat().map(asMarkdown).filter(Boolean).join('\n\n');
  return { title: stated(info.Title), description: stated(info.Subject), markdown };
}
