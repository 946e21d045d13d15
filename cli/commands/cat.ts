import { type Snapshot, withSnapshot } from '../../shared/output/snapshot.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

interface CatOptions {
  source: string;
  latest?: boolean;
}

export default async function cat(context: CommandContext, { source, latest }: CatOptions): Promise<void> {
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  let isEmpty = true;
  async function print(snapshot: Snapshot): Promise<void> {
    for await (const lines of snapshot()) {
      isEmpty &&= lines.length === 0;
      if (!(await context.out.lines(lines))) return;
    }
  }
  if (store) await withSnapshot(store, source, { latest }, print);
  if (isEmpty) context.out.note(`${source} has no ${latest ? 'live keys' : 'rows yet'}.`);
}
