import type { Command } from 'commander';
import type { Recovered } from '../../shared/app/control/recover.js';
import { counted } from '../../shared/base/display.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

function remarks({ flags }: CommandContext, source: string, done: Recovered): string[] {
  const { unlistedShards, removedRows, miskeyed } = done;
  const rekey = commandLine(flags, 'run', source, '--rekey');
  return [
    unlistedShards > 0 &&
      `No commit file listed ${counted(unlistedShards, 'shard')}, so new ones were written. If commit files were lost, ` +
        'read the commits from 1 again, and erase again any key that was erased.',
    removedRows > 0 &&
      `${counted(removedRows, 'row')} had been erased, had expired or went missing. A record that has no row left, ` +
        'and that no commit file names as erased, is written again if the source still gives it.',
    miskeyed > 0 && `The config gives ${counted(miskeyed, 'live row')} another key. Go on with ${rekey}.`,
  ].filter((remark) => remark !== false);
}

async function recover(context: CommandContext, options: { sources: string[] }): Promise<void> {
  const { out } = context;
  const hasStore = await context.app.recover(options.sources, async (source, done) => {
    if (done === undefined)
      return out.result(
        { source, recovered: false },
        `${source}: nothing to recover, as the table knows all its output`,
      );
    const found = [counted(done.commits, 'commit'), counted(done.rows, 'row'), counted(done.keys, 'live key')];
    await out.result(
      { source, recovered: true, ...done, cursor: undefined },
      `${source}: recovered (${found.join(', ')}); its next run is full, and goes on from seq ${done.lastSeq + 1}`,
    );
    for (const remark of remarks(context, source, done)) out.note(`  ${remark}`);
  });
  if (!hasStore) out.note(`There is nothing to recover: ${context.app.dir} holds no output.`);
}

export function declareRecover(program: Command): void {
  program
    .command('recover')
    .description('rebuild a lost table from the shards and commit files')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(recover));
}
