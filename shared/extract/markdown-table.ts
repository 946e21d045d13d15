import { type Element, isTag } from 'domhandler';
import type { Counter } from './limits.js';
import { isHidden } from './tree.js';

const MAX_COLUMNS = 100;

const childrenNamed = (parent: Element, name: RegExp): Element[] =>
  parent.children.filter(isTag).filter((child) => name.test(child.name) && !isHidden(child));

const rowsOf = (table: Element): Element[][] =>
  childrenNamed(table, /^t(head|body|foot)$/)
    .flatMap((section) => childrenNamed(section, /^tr$/))
    .map((row) => childrenNamed(row, /^t[dh]$/));

/** A table that lays a page out holds things that a Markdown cell cannot, so it is read as blocks. */
export function isGrid(table: Element): boolean {
  const holdsLayout = (parent: Element): boolean =>
    parent.children.some((child) => isTag(child) && (/^(table|pre|h[1-6])$/.test(child.name) || holdsLayout(child)));
  return !holdsLayout(table) && rowsOf(table).some((cells) => cells.length > 1);
}

/** A grid with no spans, in which each cell keeps its column. */
export function cleanTable(table: Element, contentOf: (cell: Element) => string, countCells: Counter): string {
  const spanOf = (value: string | undefined): number =>
    Math.min(Math.max(Number.parseInt(value ?? '', 10) || 1, 1), MAX_COLUMNS);
  /** For each column, the row before which a cell from above still covers it. */
  const coveredUntil: number[] = [];
  const rows = rowsOf(table).map((cells, at) => {
    const row: string[] = [];
    for (const cell of cells) {
      while ((coveredUntil[row.length] ?? 0) > at) row.push('');
      for (let part = 0; part === 0 || (part < spanOf(cell.attribs.colspan) && row.length < MAX_COLUMNS); part++) {
        coveredUntil[row.length] = at + spanOf(cell.attribs.rowspan);
        row.push(part === 0 ? contentOf(cell) : '');
      }
    }
    countCells(row.length);
    return row;
  });
  // The first row sets the width, and a reader drops any cell beyond it.
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  rows[0] = Array.from({ length: width }, (_cell, column) => rows[0]?.[column] ?? '');
  const caption = childrenNamed(table, /^caption$/).map((element) => `<div>${contentOf(element)}</div>`);
  return `${caption.join('')}<table>${rows.map((row) => `<tr><td>${row.join('<td>')}`).join('')}</table>`;
}
