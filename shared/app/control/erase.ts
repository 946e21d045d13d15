// The whole of `weir erase`: warn the fetchers, rewrite the output, and clean the tasks and the store's own files.

import { UsageError } from '../../base/errors.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { changeHead, type Head, readHead } from '../../engine/state/head.js';
import { addProgress } from '../../engine/state/progress.js';
import { dismissed, isFinished, isOpen, type Task } from '../../engine/state/task.js';
import { type TaskRow, visitTasks, writeTasks } from '../../engine/state/task-table.js';
import { textMentions } from '../../output/archive/mentions.js';
import { markErased } from '../../output/erased-keys.js';
import { fenced, TRUSTED_MS } from '../../output/fence.js';
import { clearDownloads, sweepFiles } from '../../output/files/sweep.js';
import { type Erased, erase } from '../../output/upkeep/erase.js';
import { copiesRecords, withoutCopies } from '../../sources/registry.js';
import { FOLDERS, folder } from '../../store/layout.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { upkeepTurn } from './upkeep-turn.js';

/** A detail that was redirected has its record's URL as its evidence. */
const recordUrlOf = ({ evidence, url }: Task): string => (typeof evidence === 'string' ? evidence : url);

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
    const url = recordUrlOf(task);
    return copiesRecords(task.data) && isFinished(task) && pages.has(withoutQuery(url))
      ? { ...task, data: withoutCopies(task.data), ...(url !== task.url && { evidence: undefined }) }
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

/**
 * Dismisses the unfinished details of the erased records, since none can be tried without its card. Their walk then deletes
 * nothing, and the next one fetches any other card that such a task carried.
 */
async function dismissDetails(store: Store, source: string, { open }: Head, { rows, urls }: Erased): Promise<void> {
  const pages = new Set([...urls, ...rows.keys()]);
  const isChosen = ({ value: task }: TaskRow): boolean =>
    !isFinished(task) &&
    withoutCopies(task.data) !== undefined &&
    [task.url, task.shownUrl, recordUrlOf(task)].some((url) => url !== undefined && pages.has(url));
  const owner = { name: source, source: { traits: { lasting: true } } };
  await visitTasks(store, source, async (tasks) => {
    const chosen = tasks.filter(isChosen);
    const failed = new Set(chosen.filter(({ value }) => value.state === 'failed').map(({ sk }) => sk));
    if (failed.size > 0) await clearDeadLetters(store, source, (_error, id) => failed.has(id));
    const changes = chosen.map((old) => ({
      id: old.sk,
      old,
      task: { ...dismissed(old.value), data: withoutCopies(old.value.data), suspicion: undefined },
    }));
    const written = await writeTasks(store, owner, changes);
    const done = chosen.filter(({ value }, i) => written[i] && isOpen(value)).length;
    if (open && done > 0) await addProgress(store, source, open.number, { done });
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
    await dismissDetails(store, source, head, done);
    await cleanTasks(store, source, head, done);
    await clearDownloads(store, source);
    return { ...done, files: await sweepFiles(store, source, { openRun: head.open?.id, erased: keys }) };
  });
  for (const name of FOLDERS) await store.blobs.removeOldVersions?.(folder(source, name));
  await store.scrub?.();
  return erased;
}
