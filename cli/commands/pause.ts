import { pauseSource } from '../../shared/app/control/controls.js';
import { chooseStoredSources } from '../choose-sources.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';

export default async function pause(context: CommandContext, { source }: { source: string }): Promise<void> {
  await chooseStoredSources(context, [source]);
  await pauseSource(await context.store(), source);
  await context.out.result(
    { source, paused: true },
    `${source}: paused until ${commandLine(context.flags, 'resume', source)}`,
  );
}
