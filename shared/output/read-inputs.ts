// Reads the staged objects that a commit takes, and the stored state of their keys.
import pMap from 'p-map';
import type { Store } from '../store/ports/store.js';
import { erasedAmong } from './erased-keys.js';
import { isOutdated, readMarks } from './fence.js';
import type { StagedKey } from './plan-commit.js';
import { type StagedObject, stagedEntries } from './staging.js';

/** So that the receipts which a commit lists leave room for its shards in its index row. */
const MAX_RECEIPTS = 10_000;

export interface Inputs {
  objects: StagedObject[];
  /** Write shards that are not full, too. */
  drain: boolean;
}

export interface ReadInputs extends Inputs {
  staged: StagedKey[];
  receipts: Set<string>;
}

/** May read fewer objects than are due. Gives `undefined` if another sealer has removed one of them meanwhile. */
export async function readInputs(store: Store, source: string, due: Inputs): Promise<ReadInputs | undefined> {
  // Read after the listing, so that a `--rekey` either is seen here or finds these objects and seals them first.
  const marks = await readMarks(store, source);
  const contents = await pMap(due.objects, ({ path }) => store.blobs.get(path), { concurrency: 16 });
  const byKey = new Map<string, StagedKey>();
  const receipts = new Set<string>();
  const objects: StagedObject[] = [];
  for (const [i, object] of due.objects.entries()) {
    const content = contents[i];
    if (content === undefined) return undefined;
    if (receipts.size >= MAX_RECEIPTS) break;
    objects.push(object);
    for (const entry of stagedEntries(store, source, object, content)) {
      if (entry.receipt !== undefined) receipts.add(entry.receipt);
      if (isOutdated(entry, marks)) continue;
      const known = byKey.get(entry.key);
      if (known) known.entries.push(entry);
      else byKey.set(entry.key, { key: entry.key, entries: [entry], stored: undefined });
    }
  }

  const staged = [...byKey.values()];
  const stored = await store.keys.get(source, [...byKey.keys()]);
  staged.forEach((item, i) => {
    const row = stored[i];
    const isLeftover = row?.state.hash && row.state.seen < (marks.firstWalk ?? 0);
    item.stored = isLeftover ? { rev: row.rev, state: undefined } : row;
  });
  // After `weir recover` an erased key has no state, since commit files hold only its digest.
  const unknown = marks.erasures ? staged.filter(({ stored }) => stored === undefined).map(({ key }) => key) : [];
  const erased = await erasedAmong(store, source, unknown);
  const drain = due.drain || receipts.size >= MAX_RECEIPTS;
  return { objects, drain, receipts, staged: erased.size > 0 ? staged.filter(({ key }) => !erased.has(key)) : staged };
}
