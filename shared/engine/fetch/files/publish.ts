// Puts a task's downloads in `files/` before their records are staged, so that no sealed row lacks its file.
import { checksumsIn, type StoredFile } from '../../../base/stored-file.js';
import { erasedAmong } from '../../../output/erased-keys.js';
import { publishFile } from '../../../output/files/contents.js';
import { requestSweep } from '../../../output/files/sweep.js';
import type { RecordEntry } from '../../../output/staging.js';
import type { Store } from '../../../store/ports/store.js';

export interface Publisher {
  run: string;
  store: Store;
  source: string;
  /** The task's files, by checksum. */
  files: ReadonlyMap<string, StoredFile>;
  /** Also stores the files of unchanged records, which mends a store that has lost some. */
  mends: boolean;
  /** Gets a file's content under `downloads/` again, or throws. */
  refill(file: StoredFile): Promise<void>;
}

/** An unchanged record gives no row. Its earlier row has the file, or both have expired. */
async function changedAmong({ store, source }: Publisher, entries: RecordEntry[]): Promise<RecordEntry[]> {
  const states = await store.keys.get(
    source,
    entries.map(({ key }) => key),
  );
  return entries.filter(({ hash }, i) => states[i]?.state.hash !== hash);
}

export async function publishFiles(publisher: Publisher, entries: readonly RecordEntry[]): Promise<void> {
  const { store, source, files } = publisher;
  const filesOf = ({ json }: RecordEntry): StoredFile[] =>
    checksumsIn(String(json)).flatMap((sum) => files.get(sum) ?? []);
  const naming = entries.filter((entry) => filesOf(entry).length > 0);
  if (naming.length === 0) return;
  const changed = publisher.mends ? naming : await changedAmong(publisher, naming);
  const keys = changed.map(({ key }) => key);
  const erased = await erasedAmong(store, source, keys);

  const users = new Map<StoredFile, Set<string>>();
  for (const entry of changed.filter(({ key }) => !erased.has(key)))
    for (const file of filesOf(entry)) users.set(file, (users.get(file) ?? new Set<string>()).add(entry.key));
  for (const [file, used] of users)
    while (!(await publishFile(store, source, file, [...used], publisher.run))) await publisher.refill(file);

  // An `erase` that began meanwhile may have swept before these files arrived.
  if (users.size > 0 && (await erasedAmong(store, source, keys)).size > erased.size) await requestSweep(store, source);
}
