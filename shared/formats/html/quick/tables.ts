// Tables. Under one, the stack holds as many of section, row and cell as are open, and only then anything else.
import type { Element } from 'domhandler';
import { skipSpace } from './attributes.js';
import { appendText, decodeReferences, insertTextBefore } from './nodes.js';
import type { OpenElements } from './open-elements.js';
import type { Role, Tag } from './tags.js';
import { unsure } from './unsure.js';

/** What has to stand between the table and each part, and the tag that is implied if it does not. */
const HOLDERS: Partial<Record<Role, [Role, string][]>> = {
  section: [],
  caption: [],
  colgroup: [],
  col: [['colgroup', 'colgroup']],
  row: [['section', 'tbody']],
  cell: [
    ['section', 'tbody'],
    ['row', 'tr'],
  ],
};

/** Within a template, a table's parts count even with no table around them. */
function tableDepth(open: OpenElements): number {
  const depth = open.nearest('table', ({ role }) => role === 'template');
  return depth < 0 && open.templates > 0 ? unsure() : depth;
}

export function startTablePart(open: OpenElements, tag: Tag, element: Element): void {
  let depth = tableDepth(open);
  if (depth < 0) return;
  for (const [role, implied] of HOLDERS[tag.role] ?? []) {
    if (open.tags[++depth]?.role === role) continue;
    open.close(depth);
    open.imply(implied);
  }
  open.close(depth + 1);
  if (tag.role === 'col') open.add(element, open.node);
  else open.push(tag, element);
}

/** Handles the table's own tag too. */
export function endTablePart(open: OpenElements, tag: Tag): void {
  const table = tableDepth(open);
  if (table < 0) return;
  const depth = open.tags.indexOf(tag, table);
  // For the end tag of another section, parse5 closes the row and the standard does not.
  if (depth < 0 && (tag.role === 'section' || open.tag.role === 'colgroup')) unsure();
  open.close(depth);
}

/** Whether the place is in a table, and in none of its cells. */
export const isBetweenCells = (open: OpenElements): boolean => open.nearest('table', ({ isolates }) => isolates) >= 0;

/** Text that stands directly in a table's frame goes before the table, unless it is all white space. */
export function textInFrame(open: OpenElements, written: string): void {
  const text = decodeReferences(written);
  const isSpace = skipSpace(text, 0) === text.length;
  if (!isSpace && open.tag.role === 'colgroup') unsure();
  if (!isSpace) open.reopenFormatting();
  if (isSpace || !open.tag.frames) appendText(open.node, text, false);
  else insertTextBefore(open.table, text);
}
