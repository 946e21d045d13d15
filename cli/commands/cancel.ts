import { cancelRun } from '../../shared/engine/controls.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function cancel(context: CommandContext, { source }: { source: string }): Promise<void> {
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  const id = store && (await cancelRun(store, source));
  await context.out.result(
    { source, cancelled: id ?? null },
    `${source}: ${id ? `run ${id} is cancelled` : 'no run is open'}`,
  );
}
