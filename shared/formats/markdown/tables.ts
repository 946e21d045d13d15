// Tables of data become Markdown tables. Tables that lay a page out are left to be read as blocks.
import { type Element, isTag } from 'domhandler';
import type { Counter } from '../html/limits.js';
import { type Content, textIn, walk } from './content.js';

/** A cell spans no further than this column. */
const MAX_COLUMNS = 100;
/** A browser shows the head first and the foot last, wherever they stand. */
const SECTIONS = ['thead', 'tbody', 'tfoot'];

/** The cells of each row of each section. */
export type Grid = Element[][][];

export const childrenNamed = (content: Content, parent: Element, name: RegExp): Element[] =>
  parent.children.filter(isTag).filter((child) => name.test(child.name) && !content.omits(child));

/** Gives nothing for a table of one column, or one that holds what a Markdown cell cannot. */
export function gridOf(content: Content, table: Element): Grid | undefined {
  if (/^(presentation|none)$/.test(table.attribs.role ?? '')) return undefined;
  const grid = childrenNamed(content, table, /^t(head|body|foot)$/)
    .sort((a, b) => SECTIONS.indexOf(a.name) - SECTIONS.indexOf(b.name))
    .map((section) => childrenNamed(content, section, /^tr$/).map((row) => childrenNamed(content, row, /^t[dh]$/)));
  const rows = grid.flat();
  if (!rows.some((cells) => cells.length > 1)) return undefined;
  // Tables that compare products put headings in their cells, and have header cells as a layout does not.
  const hasHeaders = rows.length > 1 && rows.some((cells) => cells.some(({ name }) => name === 'th'));
  const layoutPart = hasHeaders ? /^(table|pre)$/ : /^(table|pre|blockquote|h[1-6])$/;
  let isLayout = false;
  walk(content, table, (node) => {
    isLayout ||= isTag(node) && layoutPart.test(node.name);
    return !isLayout;
  });
  return isLayout ? undefined : grid;
}

/** A cell that spans others is written in the first of them, so that every cell keeps its column. */
export function tableMarkdown(grid: Grid, textOfCell: (cell: Element) => string, countCells: Counter): string {
  const rows = grid.flatMap((section) => {
    /** For each column, the row before which a cell from above still covers it. */
    const coveredUntil: number[] = [];
    return section.map((cells, at) => {
      const row: string[] = [];
      for (const cell of cells) {
        while ((coveredUntil[row.length] ?? 0) > at) row.push('');
        const { colspan = '', rowspan = '' } = cell.attribs;
        const end = Math.min(row.length + (Number.parseInt(colspan, 10) || 1), MAX_COLUMNS);
        const until = rowspan === '0' ? section.length : at + (Number.parseInt(rowspan, 10) || 1);
        coveredUntil[row.length] = until;
        row.push(textOfCell(cell).replaceAll('|', '\\|'));
        while (row.length < end) coveredUntil[row.push('') - 1] = until;
      }
      countCells(row.length);
      return row;
    });
  });
  const [head = [], ...body] = rows.filter((row, at) => at === 0 || row.some(Boolean));
  if (body.length === 0 && !head.some(Boolean)) return '';
  // The first row sets the width, and a parser drops any cell beyond it.
  const width = body.reduce((widest, row) => Math.max(widest, row.length), head.length);
  const header = Array.from({ length: width }, (_cell, column) => head[column] ?? '');
  return [header, header.map(() => '---'), ...body].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

const ICONS = new Set(['svg', 'i', 'span']);

/** The name of the icon in a cell that has no text. Tables that compare products say "yes" and "no" with such icons. */
export function iconLabel(content: Content, cell: Element): string {
  let label = '';
  walk(content, cell, (node) => {
    if (label || !isTag(node) || node.name === 'button') return false;
    if (node.name === 'title') label = textIn(node, content.step);
    else if (ICONS.has(node.name)) label = node.attribs['aria-label'] || node.attribs.title || '';
    return true;
  });
  return label;
}
