import type { Command } from 'commander';
import type { Tally } from '../../shared/app/replay/ledger.js';
import type { Replayed } from '../../shared/app/replay/replay.js';
import { counted, formatCount } from '../../shared/base/display.js';
import { WeirError } from '../../shared/base/errors.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy } from './support/declare.js';
import { loadAfter } from './support/load-after.js';

const WITHHELD_ADVICE =
  "  The archive never keeps such a response, so fetching it again will not help a replay. These rows take today's rules " +
  'when a run next fetches them. To replay them too, have the record removed at the source.';

function remarks({ failures, holes }: Replayed, fullRun: string): string[] {
  const about = ({ count, examples }: Tally, noun: string, what: string): string[] =>
    count === 0 ? [] : [`  ${counted(count, noun)} ${what}`, ...examples.map((example) => `    ${oneLine(example)}`)];
  return [
    ...about(failures, 'response', "failed under today's rules:"),
    ...about(holes.dropped, 'live key', 'kept the row that it had, since its response no longer gives it:'),
    ...about(holes.keys, 'live key', 'kept the row that it had, since its newest response is not in the archive:'),
    ...about(holes.pages, 'page', 'had no response in the archive:'),
    ...(holes.keys.count + holes.pages.count > 0 ? [`  Fetch what the archive lacks with ${fullRun}.`] : []),
    ...about(holes.withheld, 'live key', 'kept the row that it had, since its response also holds an erased record:'),
    ...(holes.withheld.count > 0 ? [WITHHELD_ADVICE] : []),
  ];
}

async function replay(
  context: CommandContext,
  { source, rekey, allowErased }: { source: string; rekey?: boolean; allowErased?: boolean },
): Promise<number> {
  const { flags, out } = context;
  const onProgress = (files: number, of: number): void =>
    out.live([`${source}: ${formatCount(files)} of ${counted(of, 'archive file')}`]);
  const { replayed: done, archives } = await context.app.replay(source, { rekey, allowErased, onProgress });
  const fullRun = commandLine(flags, 'run', source, '--full');
  if (done === undefined) {
    const first = archives ? 'Fill it' : 'Set `archive: true`, and fill it';
    throw new WeirError(`The archive of ${source} is empty. ${first} with ${fullRun}.`);
  }

  const { failures, holes, ...counts } = done;
  const lacking = {
    failures: failures.count,
    unarchivedKeys: holes.keys.count + holes.withheld.count,
    unarchivedPages: holes.pages.count,
  };
  const status = Object.values(lacking).some((count) => count > 0) ? 'partial' : 'complete';
  const changes = `${formatCount(done.inserts)} new, ${formatCount(done.updates)} changed, ${formatCount(done.deletes)} deleted`;
  const rows = done.rows > 0 ? `${counted(done.rows, 'row')} (${changes})` : 'no new rows';
  out.live([]);
  await out.result(
    { source, status, ...counts, ...lacking, withheldKeys: holes.withheld.count, droppedKeys: holes.dropped.count },
    `${source}: ${status}, ${rows} from ${counted(done.responses, 'archived response')}`,
  );
  for (const line of remarks(done, fullRun)) out.note(line);
  const loadCode = await loadAfter(context, source);
  return EXIT[status] || loadCode;
}

export function declareReplay(program: Command): void {
  program
    .command('replay')
    .description("extract again from the archive, by today's rules and with no request")
    .argument('<source>')
    .option('--rekey', 'accept a changed `key` or `ignore`')
    .option('--allow-erased', 'with --rekey, accept that erased records may return under new keys')
    .action(handledBy(replay));
}
