import { type Recovered, recoverSource } from '../../shared/app/control/recover.js';
import { counted } from '../../shared/base/display.js';
import { chooseSources } from '../choose-sources.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { localSource } from '../local-source.js';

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

export default async function recover(context: CommandContext, options: { sources: string[] }): Promise<void> {
  const { out } = context;
  const sources = chooseSources((await context.project({ needsSecrets: true })).outline, options.sources);
  const store = await context.existingStore({ recovering: true });
  if (store === undefined) return out.note(`There is nothing to recover: ${context.dir} holds no output.`);
  for (const source of sources) {
    const done = await recoverSource(store, (await localSource(context, source)).runtime);
    if (done === undefined) {
      await out.result(
        { source, recovered: false },
        `${source}: nothing to recover, as the table knows all its output`,
      );
      continue;
    }
    const found = [counted(done.commits, 'commit'), counted(done.rows, 'row'), counted(done.keys, 'live key')];
    await out.result(
      { source, recovered: true, ...done, cursor: undefined },
      `${source}: recovered (${found.join(', ')}); its next run is full, and goes on from seq ${done.lastSeq + 1}`,
    );
    for (const remark of remarks(context, source, done)) out.note(`  ${remark}`);
  }
}
