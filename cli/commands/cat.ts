import { readLines } from '../../shared/output/read-rows.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function cat(context: CommandContext, { source }: { source: string }): Promise<void> {
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  let isEmpty = true;
  for await (const lines of store ? readLines(store, source, {}) : []) {
    isEmpty &&= lines.length === 0;
    if (!(await context.out.lines(lines))) return;
  }
  if (isEmpty) context.out.note(`${source} has no rows yet.`);
}
