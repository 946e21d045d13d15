// The whole of `weir erase`: warn the fetchers, rewrite the output, and clean the tasks and the store's own files.

import { UsageError } from '../../base/errors.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { changeHead, type Head, readHead } from '../../engine/state/head.js';
import type { Task } from '../../engine/state/task.js';
import { visitTasks } from '../../engine/state/task-table.js';
import { textMentions } from '../../output/archive/mentions.js';
import { markErased } from '../../output/erased-keys.js';
import { fenced, TRUSTED_MS } from '../../output/fence.js';
import { clearDownloads, sweepFiles } from '../../output/files/sweep.js';
import { type Erased, erase } from '../../output/upkeep/erase.js';
import { copiesRecords } from '../../sources/registry.js';
import { FOLDERS, folder } from '../../store/layout.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { upkeepTurn } from './upkeep-turn.js';

/** A row's URL has its secrets masked, and those are in the query. */
const withoutQuery = (url: string): string => (URL.canParse(url) ? new URL(url).href : url).split('?', 1)[0] ?? url;

/**
 * A task's error may quote the response, and a child's or a detail's task carries the fields that its records take from
 * the parent or the list.
 */
async function cleanTasks(store: Store, source: string, head: Head, { rows, urls }: Erased): Promise<void> {
  const keys = [...rows.keys()];
  const pages = new Set(urls.map(withoutQuery));
  const quotesKey = (error = ''): boolean => error !== '' && textMentions(error, keys, head.identity?.key);
  let wasQuoted = false;
  const cleaned = (task: Task): Task | undefined => {
    if (task.state !== 'done' && quotesKey(task.error)) {
      wasQuoted = true;
      return { ...task, error: 'The reason was removed, since it named an erased key.' };
    }
    const isFinished = task.state === 'done' && task.doubt === undefined && task.suspicion?.stage !== 'held';
    // A detail that was redirected has its record's URL as its evidence.
    const url = typeof task.evidence === 'string' ? task.evidence : task.url;
    return copiesRecords(task.data) && isFinished && pages.has(withoutQuery(url))
      ? { ...task, data: undefined, ...(url !== task.url && { evidence: undefined }) }
      : undefined;
  };
  const rev = store.random.token();
  let lettersCleared: Promise<void> | undefined;
  await visitTasks(store, source, async (tasks) => {
    const writes = tasks.flatMap((row) => {
      const value = cleaned(row.value);
      return value ? { put: { ...row, rev, value }, over: row.rev } : [];
    });
    // The letters go first. If that is denied, the tasks still show a repeated `erase` that there are letters to remove.
    if (wasQuoted) lettersCleared ??= clearDeadLetters(store, source, quotesKey);
    await lettersCleared;
    await store.table.write(writes);
  });
}

/** A rekey that is under way would write an erased record again under its new key. */
function refuseWhileRekeying({ rekeying }: Head, source: string): void {
  if (rekeying === undefined) return;
  throw new UsageError(
    `Nothing was erased: the keys of ${source} are being changed. Finish that with \`weir run ${source} --rekey\`, and then name the new keys.`,
  );
}

export async function eraseKeys(
  unfenced: Store & { worker?: Worker },
  source: string,
  keys: readonly string[],
): Promise<Erased & { files: number }> {
  const { store, head: before } = await fenced(unfenced, source, readHead);
  refuseWhileRekeying(before, source);
  await markErased(store, source, [...new Set(keys)]);
  await changeHead(store, source, (head) => ({ ...head, erasures: (head.erasures ?? 0) + 1 }));
  // After this wait, each batch is either stored, and cleaned below, or will see the erasure count and clean itself.
  await store.clock.sleep(TRUSTED_MS);
  const erased = await upkeepTurn(unfenced, source, async () => {
    const head = await readHead(store, source);
    refuseWhileRekeying(head, source);
    const done = await erase(store, source, keys, { key: head.identity?.key, formerKeys: head.formerKeys });
    await cleanTasks(store, source, head, done);
    await clearDownloads(store, source);
    return { ...done, files: await sweepFiles(store, source, { openRun: head.open?.id, erased: keys }) };
  });
  for (const name of FOLDERS) await store.blobs.removeOldVersions?.(folder(source, name));
  await store.scrub?.();
  return erased;
}
