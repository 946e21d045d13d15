import { type Command, Option } from 'commander';
import type { PreviewTarget } from '../../shared/app/preview/preview.js';
import { counted, formatCount } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy } from './support/declare.js';
import { wholeNumber } from './support/flag-values.js';

type PreviewOptions = PreviewTarget & { diff?: boolean; sample?: number };

async function showOne(context: CommandContext, options: PreviewOptions): Promise<number> {
  const { pageLines, printExactly } = await import('../print/preview-text.js');
  const page = await context.app.previewPage(options);
  await printExactly(context, page, pageLines(page));
  if (page.error === undefined) return EXIT.complete;
  return page.status !== undefined && page.status < 300 ? EXIT.partial : EXIT.error;
}

async function showDiff(context: CommandContext, options: PreviewOptions): Promise<number> {
  const { source } = options;
  const { diffLines, printExactly } = await import('../print/preview-text.js');
  const total = { pages: 0, failed: 0, same: 0, new: 0, changed: 0, gone: 0 };
  await context.app.previewDiff(options, (page) => {
    total.pages++;
    total.same += page.same;
    if (page.error !== undefined) total.failed++;
    for (const { change } of page.differences) total[change]++;
    return printExactly(context, { source, ...page }, diffLines(page));
  });
  const records = (['same', 'changed', 'new', 'gone'] as const).map((name) => `${formatCount(total[name])} ${name}`);
  context.out.note(
    `${source}: ${counted(total.pages, 'page')}, of which ${formatCount(total.failed)} failed; records: ${records.join(', ')}`,
  );
  return total.failed > 0 ? EXIT.partial : EXIT.complete;
}

function preview(context: CommandContext, options: PreviewOptions): Promise<number> {
  return options.diff ? showDiff(context, options) : showOne(context, options);
}

export function declarePreview(program: Command): void {
  program
    .command('preview')
    .description('fetch one page, and show its records, its links and why a field is empty; store nothing')
    .argument('<source>')
    .argument('[url]', "by default, the source's first request")
    .option('--diff', "compare today's rules with the stored rows")
    .addOption(
      new Option('--sample <pages>', 'compare this many pages (default: 10)')
        .argParser(wholeNumber(1))
        .implies({ diff: true }),
    )
    .action(handledBy(preview));
}
