import TurndownService from 'turndown';
import { piecesOf } from './markdown-pieces.js';

/** The little of the DOM that the rules below use. */
interface DomNode {
  nodeName: string;
  parentNode: DomNode;
  previousSibling: DomNode | null;
  childNodes: { length: number };
  /** Set by the converter on the nodes that it has passed. */
  isBlock?: boolean;
  getAttribute(name: string): string | null;
}

/** The converter takes the square of a blank run's length to trim it. */
const LONG_BLANK = /((?:\s|<br>){200})(?:\s|<br>)+/g;

const converter = new TurndownService({
  headingStyle: 'atx',
  codeBlockStyle: 'fenced',
  bulletListMarker: '-',
  hr: '---',
  emDelimiter: '*',
});
const escapeMarkdown = converter.escape.bind(converter);
// Markdown passes HTML through, so text that looks like a tag or an entity has to be marked as text.
converter.escape = (text) => escapeMarkdown(text).replace(/<(?=[a-z/!?]|$)|&(?=#?\w+;)/gi, '\\$&');

function rule(tags: string[], replacement: (content: string, node: DomNode) => string): void {
  converter.addRule(tags.join(), { filter: tags as never, replacement: replacement as never });
}

const oneLine = (content: string): string => content.trim().split(/\s+/).join(' ');
const itemNumbers = new WeakMap<DomNode, number>();

// A break with no line before it would leave one of only spaces.
rule(['br'], (_content, { previousSibling: before }) => (before && !before.isBlock ? '  \n' : ''));
rule(['del', 's'], (content) => `~~${content}~~`);
rule(['a'], (content, node) => {
  const href = node
    .getAttribute('href')
    ?.replace(/[()\\]/g, '\\$&')
    .replaceAll(' ', '%20');
  return content.trim() && `[${oneLine(content)}](${href})`;
});
rule(['li'], (content, { parentNode: list }) => {
  const number = itemNumbers.get(list) ?? Number(list.getAttribute('start') ?? 1);
  itemNumbers.set(list, number + 1);
  const marker = list.nodeName === 'OL' ? `${number}. ` : '- ';
  return `${marker}${content.trim().replace(/\n(?=.)/g, `\n${' '.repeat(marker.length)}`)}\n`;
});
rule(['td'], (content) => ` ${oneLine(content).replaceAll('|', '\\|')} |`);
rule(
  ['tr'],
  (content, row) => `|${content}\n${row.previousSibling ? '' : `|${' --- |'.repeat(row.childNodes.length)}\n`}`,
);

/** Takes HTML that `markdown.ts` has cleaned: its links are absolute, and its tables are plain grids. */
export function convertHtml(html: string): string {
  return piecesOf(html.replace(LONG_BLANK, '$1'))
    .map((piece) => converter.turndown(piece))
    .filter(Boolean)
    .join('\n\n');
}
