import { type Command, Option } from 'commander';
import type { Format } from '../../shared/app/workspace/starters.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

async function init({ flags, out }: CommandContext, { format }: { format: Format }): Promise<void> {
  const { initProject } = await import('../../shared/app/workspace/init.js');
  const { file, name } = await initProject(format, flags.config);
  await out.result({ file }, `Wrote ${name}.`);
  out.note(`Point it at your site, then try ${commandLine(flags, 'run')} and ${commandLine(flags, 'cat', 'pages')}.`);
}

export function declareInit(program: Command): void {
  program
    .command('init')
    .description('write a starter config')
    .addOption(
      new Option('--format <format>', "the config's format").choices(['yaml', 'ts', 'js', 'json']).default('yaml'),
    )
    .action(handledBy(init));
}
