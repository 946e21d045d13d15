// Reads what is stored about a source. Every read is bounded, since a page and an alarm repeat it all day.

import { allOf, firstOf } from '../../base/collections.js';
import type { SourceOutline } from '../../config/config.js';
import { type LoadLag, readLags } from '../../deliver/load/notes.js';
import type { InboxItem } from '../../engine/frontier/inbox.js';
import { listLanes } from '../../engine/frontier/lanes.js';
import { EMPTY_HEAD, type Head, readHead } from '../../engine/state/head.js';
import { readUndelivered, type Undelivered } from '../../engine/state/notifications.js';
import { type RunningTotals, readProgress } from '../../engine/state/progress.js';
import { listRuns } from '../../engine/state/run-history.js';
import type { RunSummary } from '../../engine/state/summary.js';
import { firstListed } from '../../engine/state/task-table.js';
import { type FieldFill, readFill } from '../../engine/state/vitals/fill-history.js';
import { listStuck, type Stuck } from '../../engine/state/vitals/worker-watch.js';
import { type HostStatus, listHosts } from '../../net/hosts/host-status.js';
import { outboxRefusal } from '../../output/outbox.js';
import { lastCommit, visibleCommit } from '../../output/shard-index.js';
import { listStaged } from '../../output/staging.js';
import { readRow } from '../../store/change-row.js';
import { keeperKey, listName, partition } from '../../store/layout.js';
import { isHeld, type Leased } from '../../store/lease.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { readScheduleNote, type ScheduleNote } from './schedule-note.js';

export const MOST = { tasks: 10_000, runs: 10, hosts: 200, lanes: 200, inboxItems: 20, stagedObjects: 5_000 };

export type Watched = Pick<
  SourceOutline,
  'name' | 'schedule' | 'timeZone' | 'parent' | 'health' | 'backlog' | 'notifies'
>;

/** Given a worker, leases that are held by dead processes are ignored. */
export type WatchedStore = Store & { worker?: Worker | undefined };

export interface Facts {
  now: number;
  head: Head;
  progress?: RunningTotals | undefined;
  /** Of the open run. It is `waiting` if it stands still for a reason: nothing is due yet, or its parent is running. */
  motion: 'worked' | 'waiting' | 'none';
  runs: RunSummary[];
  added: number;
  waiting: number;
  failed: number;
  staged: number;
  rows: number;
  hosts: HostStatus[];
  stuck: Stuck[];
  fill: FieldFill[];
  scheduleNote?: ScheduleNote | undefined;
  /** The bus's error, if events wait in the outbox. */
  busRefusal?: string | undefined;
  loads: LoadLag[];
  /** Read only for a source of the outline, so a notification never says that it has not been delivered itself. */
  undelivered?: Undelivered | undefined;
}

export function noFacts(now: number): Facts {
  const counts = { added: 0, waiting: 0, failed: 0, staged: 0, rows: 0 };
  return { now, head: EMPTY_HEAD, motion: 'none', ...counts, runs: [], hosts: [], stuck: [], fill: [], loads: [] };
}

async function motionOf(
  store: WatchedStore,
  source: string,
  { open }: Head,
  parent?: string,
): Promise<Facts['motion']> {
  if (open === undefined) return 'none';
  if (open.phase === 'requested' && parent && (await readHead(store, parent)).open) return 'waiting';
  const [lanes, keeper, retry] = await Promise.all([
    listLanes(store, source, MOST.lanes),
    readRow<Leased>(store, keeperKey(source)),
    firstListed(store, source, 'retrying'),
  ]);
  if ([keeper, ...lanes].some((row) => isHeld(row?.value, store))) return 'worked';
  const dues = [...lanes.map(({ value }) => value.dueAt), ...(retry ? [retry.due] : [])];
  return dues.length > 0 && dues.every((due = 0) => due > store.clock.now()) ? 'waiting' : 'none';
}

async function countAdded({ table }: Store, source: string): Promise<number> {
  const inboxItems = await allOf(
    table.scan<InboxItem>(partition(source, 'inbox'), { prefix: 'added', limit: MOST.inboxItems }),
  );
  return inboxItems.reduce((sum, { value }) => sum + (value.kind === 'added' ? value.urls.length : 0), 0);
}

export async function readFacts(
  store: WatchedStore,
  { name, parent, notifies }: Pick<Watched, 'name' | 'parent' | 'notifies'>,
  destinations: readonly string[],
): Promise<Facts> {
  const head = await readHead(store, name);
  const count = async (list: 'waiting' | 'failed'): Promise<number> =>
    (await allOf(store.table.list(listName(name, list), { limit: MOST.tasks }))).length;
  const [progress, motion, runs, added, waiting, failed, staged, commit, hosts, stuck, fill, scheduleNote, busRefusal] =
    await Promise.all([
      head.open && readProgress(store, name, head.open.number),
      motionOf(store, name, head, parent),
      firstOf(listRuns(store, name, { limit: MOST.runs + 2 }), MOST.runs + 2),
      countAdded(store, name),
      count('waiting'),
      count('failed'),
      // Staging is listed only while a run is open, since a listing is the most expensive read here.
      head.open ? firstOf(listStaged(store, name), MOST.stagedObjects) : [],
      lastCommit(store, name),
      firstOf(listHosts(store, name), MOST.hosts),
      head.open ? listStuck(store, name) : [],
      readFill(store, name),
      readScheduleNote(store, name),
      outboxRefusal(store, name),
    ]);
  const loads =
    destinations.length > 0 ? await readLags(store, name, destinations, await visibleCommit(store, name, commit)) : [];
  return {
    now: store.clock.now(),
    head,
    progress,
    motion,
    runs: runs.filter((run) => run.status !== 'open').slice(0, MOST.runs),
    added,
    waiting,
    failed,
    staged: staged.reduce((sum, { entries }) => sum + entries, 0),
    rows: commit?.value.totals.rows ?? 0,
    hosts,
    stuck,
    fill,
    scheduleNote,
    busRefusal,
    loads,
    undelivered: notifies && (await readUndelivered(store, name)),
  };
}
