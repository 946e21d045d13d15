import { resumeSource } from '../../shared/app/control/controls.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function resume(context: CommandContext, { source }: { source: string }): Promise<void> {
  await chooseStoredSources(context, [source]);
  await resumeSource(await context.store(), source);
  await context.out.result({ source, paused: false }, `${source}: resumed`);
}
