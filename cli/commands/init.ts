import { type Command, Option } from 'commander';
import type { Format } from '../../shared/app/workspace/starters.js';
import { UsageError } from '../../shared/base/errors.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

interface InitOptions {
  url: string | undefined;
  format: Format;
  header?: string[];
}

async function init({ flags, out }: CommandContext, { url, format, header: headers = [] }: InitOptions): Promise<void> {
  if (url === undefined && headers.length > 0) throw new UsageError('--header needs a URL to send it to.');
  const { initProject } = await import('../../shared/app/workspace/init.js');
  const { file, name, draft } = await initProject(
    format,
    flags.config,
    url === undefined ? undefined : { url, headers },
  );
  const tryIt = (source: string): string =>
    `try ${commandLine(flags, 'run')} and ${commandLine(flags, 'cat', source)}.`;
  if (draft === undefined) {
    await out.result({ file }, `Wrote ${name}.`);
    return out.note(`Point it at your site, then ${tryIt('pages')}`);
  }
  const unsure = draft.findings.flatMap((finding) => finding.unsure ?? []).map(oneLine);
  const result = { file, source: draft.name, unsure, variables: draft.unset.map((variable) => variable.name) };
  await out.result(result, `Wrote ${name}, which reads ${draft.kind} as the source ${draft.name}.`);
  for (const text of unsure) out.note(`Unsure: ${text}`);
  for (const { name: variable, holds } of draft.unset)
    out.note(`The config holds no credential. Set ${variable} to ${holds}, in the environment or in a .env file.`);
  out.note(`Next, ${tryIt(draft.name)}`);
}

export function declareInit(program: Command): void {
  program
    .command('init')
    .description('write a config that reads a URL, or a starter')
    .argument('[url]', 'of a site, a feed, a file or the list of an API')
    .option('--header <header>', 'send "Name: value"; may be repeated', (header, others: string[] = []) => [
      ...others,
      header,
    ])
    .addOption(
      new Option('--format <format>', "the config's format").choices(['yaml', 'ts', 'js', 'json']).default('yaml'),
    )
    .action(handledBy(init));
}
