import { resetSource } from '../../shared/app/control/reset.js';
import { WeirError } from '../../shared/base/errors.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function reset(
  context: CommandContext,
  { source, yes }: { source: string; yes?: boolean },
): Promise<void> {
  const { flags, out, dir } = context;
  await chooseStoredSources(context, [source]);
  const question = `Remove every row and all state of ${source} from ${flags.aws ? 'the deployed stack' : dir}?`;
  if (!yes && !(await out.confirm(question))) throw new WeirError('Nothing was removed.');
  const store = await context.existingStore();
  if (store) await resetSource(store, source);
  await out.result({ source, reset: true }, `${source}: reset; its next run starts over`);
}
