// What the last load found, noted in the store. So `status` needs neither a destination's secret nor a connection to
// it. A note is only a report: where a load goes on from is always read from the destination itself.
import { digest } from '../../base/digest.js';
import type { DestinationConfig } from '../../config/destinations.js';
import type { Commit } from '../../output/shard-index.js';
import { changeRow } from '../../store/change-row.js';
import { commitKey, loadNoteKey, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';

const ERROR_CHARS = 600;
/** How many commits are searched for the oldest that a destination needs. */
const SEARCHED_COMMITS = 100;

export interface LoadNote {
  /** From `targetOf`. */
  target: string;
  /** The last commit that the destination was seen to hold, and that commit's last `seq`. */
  commit: number;
  seq: number;
  /** Rows that retention dropped before they were loaded. */
  expired: number;
  loadedAt?: number | undefined;
  /** Set if the last load did not go through. */
  trouble?: { status: 'refused' | 'failed'; error: string; at: number } | undefined;
}

const NOTHING_LOADED = { commit: 0, seq: 0, expired: 0 };

/** Changes when a destination's name comes to mean other tables. No credential goes into it. */
export function targetOf(destination: DestinationConfig): string {
  const { schema, mode, flatten } = destination;
  const place = 'url' in destination ? destination.url.replace(/\?.*/s, '').replace(/^.*@/s, '') : destination.path;
  return digest(JSON.stringify([place, schema, mode, flatten]));
}

export async function noteLoad(
  store: Store,
  destination: DestinationConfig,
  source: string,
  news: Partial<LoadNote>,
): Promise<void> {
  const target = targetOf(destination);
  const trouble = news.trouble && { ...news.trouble, error: news.trouble.error.slice(0, ERROR_CHARS) };
  await changeRow<LoadNote>(store, loadNoteKey(source, destination.name), (note) => ({
    ...(note?.target === target ? note : NOTHING_LOADED),
    ...news,
    target,
    trouble,
  }));
}

export interface LoadLag extends Omit<LoadNote, 'target'> {
  destination: string;
  rowsBehind: number;
  /** When the oldest commit that the destination needs was sealed. A commit of `compact` or retention is not needed. */
  behindSince: number | undefined;
}

async function oldestNeeded(
  { table }: Store,
  source: string,
  { commit, seq }: Pick<LoadNote, 'commit' | 'seq'>,
  newest: Commit,
): Promise<number | undefined> {
  if (commit === newest.number) return undefined;
  const range = { after: commitKey(source, commit).sk, limit: Math.min(SEARCHED_COMMITS, newest.number - commit) };
  for await (const page of table.scan<Commit>(partition(source, 'commits'), range)) {
    const needed = page.find(({ value }) => value.totals.rows > seq || value.kind === 'erase');
    if (needed) return needed.value.at;
  }
  return newest.totals.rows > seq ? newest.at : undefined;
}

/** How far each of these destinations is behind the source's newest visible commit. */
export async function readLags(
  store: Store,
  source: string,
  destinations: readonly string[],
  newest: Commit | undefined,
): Promise<LoadLag[]> {
  const rows = await store.table.read<LoadNote>(destinations.map((name) => loadNoteKey(source, name)));
  return Promise.all(
    destinations.map(async (destination, at) => {
      const noted = rows[at]?.value;
      // A load that ended during a `reset` may have left a note of commits that are gone.
      const note = noted && noted.commit <= (newest?.number ?? 0) ? noted : { ...noted, ...NOTHING_LOADED };
      const behindSince = newest && (await oldestNeeded(store, source, note, newest));
      return { ...note, destination, rowsBehind: Math.max(0, (newest?.totals.rows ?? 0) - note.seq), behindSince };
    }),
  );
}
