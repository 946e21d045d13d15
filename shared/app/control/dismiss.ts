// Forgets failed and waiting tasks. A dismissed page was never read, so its walk deletes no key and moves no cursor, and
// the next walk that finds the page tries it again.
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { dismissed } from '../../engine/state/task.js';
import { changeTasks, listedTasks, type TaskRow } from '../../engine/state/task-table.js';
import type { Store } from '../../store/ports/store.js';
import { causeOf } from '../read/causes.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

/** Which of a source's failed and waiting tasks are meant. A task must fit each part that is given. */
export interface TaskChoice {
  /** As `weir failed` lists them. An empty list names no task. */
  urls?: readonly string[] | undefined;
  /** The keys of the tasks' rows, which tell apart the tasks of an API that share one URL. */
  ids?: readonly string[] | undefined;
  /** An error, or what `causeOf` makes of one, such as `HTTP 403`. */
  cause?: string | undefined;
}

export interface Dismissal {
  dismissed: number;
  /** Those of `urls` that no chosen task had. */
  unmatched: string[];
}

const normalUrl = (text: string): string => (URL.canParse(text) ? new URL(text).href : text);

const urlsOf = ({ value: { url, shownUrl } }: TaskRow): string[] => (shownUrl ? [url, shownUrl] : [url]).map(normalUrl);

export function taskFilter({ urls, ids, cause }: TaskChoice): (row: TaskRow) => boolean {
  const [namedUrls, namedIds] = [urls && new Set(urls.map(normalUrl)), ids && new Set(ids)];
  const causes = cause === undefined ? undefined : [cause, causeOf(cause)];
  return (row) =>
    (!namedUrls || urlsOf(row).some((url) => namedUrls.has(url))) &&
    (!namedIds || namedIds.has(row.sk)) &&
    (!causes || causes.includes(causeOf(row.value.error ?? '')));
}

/** This reads no secret and so cannot build the source. A row that was due to expire shows that its tasks last. */
async function dismissRows(store: Store, name: string, rows: TaskRow[]): Promise<TaskRow[]> {
  const lasting = rows.some(({ expiresAt }) => expiresAt !== undefined);
  return changeTasks(store, { name, source: { traits: { lasting } } }, rows, dismissed);
}

export async function dismissTasks(store: Store, source: string, choice: TaskChoice = {}): Promise<Dismissal> {
  const isChosen = taskFilter(choice);
  const [ids, matched] = [new Set<string>(), new Set<string>()];
  // Waiting tasks go first, since one may fail meanwhile.
  for (const list of ['waiting', 'failed'] as const) {
    for await (const listed of listedTasks(store, source, list)) {
      const rows = listed.filter(isChosen);
      if (choice.urls) for (const url of rows.flatMap(urlsOf)) matched.add(url);
      for (const { sk } of await dismissRows(store, source, rows)) ids.add(sk);
    }
  }
  const isAll = (choice.urls ?? choice.ids ?? choice.cause) === undefined;
  if (isAll || ids.size > 0) await clearDeadLetters(store, source, (_error, task) => isAll || ids.has(task));
  return { dismissed: ids.size, unmatched: (choice.urls ?? []).filter((url) => !matched.has(normalUrl(url))) };
}

export async function dismiss(workspace: Workspace, source: string, choice: TaskChoice = {}): Promise<Dismissal> {
  await chooseStoredSources(workspace, [source]);
  const store = await workspace.existingStore();
  return store ? dismissTasks(store, source, choice) : { dismissed: 0, unmatched: [...(choice.urls ?? [])] };
}
