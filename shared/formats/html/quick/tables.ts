// Nothing stray gets into a table's frame, so under a table the stack is always: section, row, cell.
import type { Element } from 'domhandler';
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
  if (tag.role === 'col') open.add(element);
  else open.push(tag, element);
}

/** Handles the table's own tag too. */
export function endTablePart(open: OpenElements, tag: Tag): void {
  const table = tableDepth(open);
  if (table < 0) return;
  const depth = open.tags.indexOf(tag, table);
  open.close(depth < 0 ? unsure() : depth);
}
