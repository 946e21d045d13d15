// Deletes the keys of added pages that answered 404 or 410. Such an answer is evidence about one page, so this needs no
// full walk, and also works for a source that has no `start`.

import type { Doubt } from '../../base/doubts/doubt.js';
import { erasedAmong } from '../../output/erased-keys.js';
import { isLive } from '../../output/key-state.js';
import { requireSealed } from '../../output/receipts.js';
import { liveKeys } from '../../output/shard-index.js';
import { type DeleteEntry, decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import { versionOf } from '../../output/versions.js';
import { taskKey } from '../../store/layout.js';
import type { StoredKey } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { SealingPorts } from '../context/ports.js';
import { ownerOf } from '../fetch/entries.js';
import { readHead } from '../state/head.js';
import { gonePagesOf, type Task } from '../state/task.js';
import { wasAbandoned } from './conclude-walk.js';
import { DELETE_BATCH, isKeyless } from './deletions.js';
import { sealAll } from './seal.js';
import { rivalFiles, scanKeyStates, scanTasks, type Turn } from './turn.js';
import { beyondMax } from './walk-checks.js';

/** When a page was found to be gone. The deletion takes its version from that, so a later reading outranks it. */
type Gone = Pick<DeleteEntry, 'walk' | 'at' | 'version'>;

/** By owner. It includes the pages of earlier runs, whose keys `deletes.max` or a doubt may have kept. */
async function findGonePages(store: Store, turn: Turn): Promise<Map<string, Gone>> {
  const pages = turn.checkpoint.state('gone pages', new Map<string, Gone>());
  await scanTasks(store, turn, 'finding gone pages', (rows) => {
    for (const { value: task } of rows) {
      const { gone = [], at = 0 } = gonePagesOf(task) ?? {};
      for (const owner of gone.flatMap((page) => ownerOf({ owner: page }) ?? [])) {
        const version = versionOf({ walk: task.walk, at, claim: 'gone' })(0);
        if (version > (pages.get(owner)?.version ?? '')) pages.set(owner, { walk: task.walk, at, version });
      }
    }
  });
  return pages;
}

/** The records that other pages give under keys which they do not own, by key. Those of pages that are gone are left out. */
async function findRivals(store: Store, turn: Turn): Promise<Map<string, RecordEntry>> {
  const rivals = turn.checkpoint.state('rivals of gone pages', new Map<string, RecordEntry>());
  for await (const path of rivalFiles(store, turn, 'reading rivals of gone pages')) {
    const entries = decodeEntries((await store.blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const ids = [...new Set(entries.flatMap(({ task }) => task ?? []))];
    const rows = await store.table.read<Task>(ids.map((id) => taskKey(turn.runtime.name, id)));
    const live = new Set(rows.flatMap((row) => (row && !row.value.counts?.notFound ? [row.sk] : [])));
    for (const entry of entries)
      if (live.has(entry.task ?? '') && entry.version > (rivals.get(entry.key)?.version ?? ''))
        rivals.set(entry.key, entry);
  }
  return rivals;
}

/** Call it once the run's records are sealed. Gives a doubt, and deletes nothing, if `deletes.max` forbids it. */
export async function deleteGonePages(ports: SealingPorts, turn: Turn<'finishing'>): Promise<Doubt | undefined> {
  const { runtime, run, checkpoint } = turn;
  const { name, options } = runtime;
  const { deletes } = options;
  if (!deletes || !runtime.source.pages || wasAbandoned(turn) || run.stop?.why === 'refused') return undefined;
  const { keylessOnly } = deletes;
  // Any doubt of an earlier run has held back that run's deletions.
  const wereKept = async (): Promise<boolean> => ((await readHead(ports, name)).doubts ?? []).length > 0;
  if (!run.ending.hasGonePages && !run.request.allowDeletes && !(await wereKept())) return undefined;
  const pages = await findGonePages(ports, turn);
  if (pages.size === 0) return undefined;
  const rivals = await findRivals(ports, turn);

  function goneOf(row: StoredKey): Gone | undefined {
    const { state } = row;
    const gone = isLive(state) && state.owner !== undefined ? pages.get(state.owner) : undefined;
    const isCovered = !keylessOnly || isKeyless(row, turn);
    return gone && gone.version > state.version && isCovered ? gone : undefined;
  }

  const counted = checkpoint.state('keys of gone pages', { owned: 0, gone: 0 });
  function count(rows: StoredKey[]): void {
    for (const row of rows.filter(goneOf)) {
      counted.owned++;
      if (!rivals.has(row.key)) counted.gone++;
    }
  }
  await scanKeyStates(ports, turn, { name: 'counting keys of gone pages', visit: count });
  const doubt = run.request.allowDeletes ? undefined : beyondMax(deletes, counted.gone, liveKeys(run.before));
  if (doubt || counted.owned === 0) return doubt;

  const receipts = checkpoint.state<string[]>('receipts for gone pages', []);
  const entries: (DeleteEntry | RecordEntry)[] = [];
  async function flush(): Promise<void> {
    const all = entries.splice(0);
    const erased = await erasedAmong(
      ports,
      name,
      all.map(({ key }) => key),
    );
    receipts.push(
      ...(await stage(
        ports,
        name,
        all.filter(({ key }) => !erased.has(key)),
      )),
    );
  }
  async function visit(rows: StoredKey[]): Promise<void> {
    for (const row of rows) {
      const [gone, key] = [goneOf(row), row.key];
      if (gone === undefined) continue;
      const rival = rivals.get(key);
      const folder = runtime.folderOf(undefined, gone.at);
      // A record that has moved to another page is not deleted. That page takes its key over.
      entries.push(
        rival
          ? { ...rival, takeover: 'newer' }
          : { kind: 'delete', key, ...gone, owner: row.state.owner, run: run.id, folder },
      );
    }
    if (entries.length >= DELETE_BATCH) await flush();
  }
  await scanKeyStates(ports, turn, { name: 'deleting keys of gone pages', visit, flush });
  await sealAll(ports, turn);
  await requireSealed(ports, name, receipts);
  return undefined;
}
