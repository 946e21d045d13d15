// In a chain, each page names the next. Storing every page before asking for the next would cost a file and three synced
// writes a page, so a batch goes on down the chain by itself. The pages that it reads on the way are *followers*.
//
// A follower is not claimed, and has no row until the batch is stored. The claimed task that leads to it stands for it,
// since that is `done` last. If the worker dies, the chain is read again from there.
import { sortable } from '../../base/digest.js';
import { taskKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts } from '../context/ports.js';
import type { Found } from '../frontier/admit.js';
import { MAX_BATCH } from '../frontier/lanes.js';
import { type ClaimedTask, isFinished } from '../state/task.js';
import { type TaskRow, taskId, writeTasks } from '../state/task-table.js';
import type { Outcome } from './try-task.js';

/** About the most work that a kill can cost a chain. */
const FOLLOW_MS = 1_000;

export interface Follower {
  id: string;
  found: Found;
  outcome: Outcome;
}

export interface ChainBatch {
  job: Job;
  lane: string;
  host: string;
  /** How many more tasks fit in the batch. */
  spare: number;
}

export interface Chains {
  /** Reads on from a claimed task that has ended, for as long as that is worth it. */
  follow(leader: TaskRow<ClaimedTask>, outcome: Outcome): Promise<void>;
  followers: Follower[];
}

export function chainsOf(
  { table, clock, tuning }: FrontierPorts,
  { job: { runtime, walk }, lane, host, spare }: ChainBatch,
  mayStart: () => boolean,
  tryRow: (row: TaskRow<ClaimedTask>) => Promise<Outcome>,
): Chains {
  const followers: Follower[] = [];
  /** Two branches of a chain that was read twice may meet again. */
  const taken = new Set<string>();
  const began = clock.now();

  /** The page that would be the leader's follower number `count`, if the batch should read it. */
  function nextPage({ task, finds = [] }: Outcome, count: number): Found | undefined {
    const [found] = finds;
    if (found?.chained === undefined || finds.length > 1 || !isFinished(task)) return undefined;
    const isWorthIt = count <= found.chained * tuning.followShare && Math.abs(clock.now() - began) < FOLLOW_MS;
    return isWorthIt && spare > 0 && mayStart() && new URL(found.url).host === host ? found : undefined;
  }

  /**
   * A follower may be what killed the leader's last worker. So the pages that it may have followed are claimed one by one,
   * or each would follow to that page again, and cost another worker.
   */
  function goOneByOne({ lost, alone = 0 }: ClaimedTask, { finds = [] }: Outcome): void {
    for (const found of finds) {
      if (found.chained === undefined) continue;
      // The share counts the followers too.
      const most = Math.floor((found.chained * tuning.followShare) / (1 - tuning.followShare));
      const reach = lost ? Math.min(MAX_BATCH, most) : 0;
      found.alone = Math.max(reach, alone - 1) || undefined;
    }
  }

  async function isNew(id: string): Promise<boolean> {
    if (taken.has(id)) return false;
    taken.add(id);
    // After a fault of the store, the page is left to the frontier, and the batch keeps what it has.
    const rows = await table.read([taskKey(runtime.name, id)], { stale: true }).catch(() => undefined);
    return rows !== undefined && rows[0] === undefined;
  }

  return {
    followers,
    async follow(leader, first) {
      if (leader.value.lost || leader.value.alone) return goOneByOne(leader.value, first);
      for (let count = 1, found = nextPage(first, count); found; ) {
        spare--;
        const id = taskId(found.identity);
        if (!(await isNew(id))) return;
        const { url, depth, data, named } = found;
        const outcome = await tryRow({
          ...taskKey(runtime.name, id),
          // It goes into versions, so that of two pages read within a millisecond the later one wins.
          rev: leader.rev + sortable(count, 3),
          value: { url, depth, data, named, walk: walk.number, lane, state: 'fetching' },
        });
        followers.push({ id, found, outcome });
        found = nextPage(outcome, ++count);
      }
    },
  };
}

/**
 * Creates the followers' rows and gives them by identity, less those that another worker created first. A crash may
 * store only some, so one that is `done` is marked as no proof that the rest of its chain was stored.
 */
export async function storeFollowers(
  ports: FrontierPorts,
  { runtime }: Job,
  followers: readonly Follower[],
): Promise<Map<string, TaskRow>> {
  const changes = followers.map(({ id, outcome: { task } }) => ({
    id,
    old: undefined,
    task: task.state === 'done' ? { ...task, followed: true as const } : task,
  }));
  const rows = await writeTasks(ports, runtime, changes);
  return new Map(followers.flatMap(({ found }, i) => (rows[i] ? [[found.identity, rows[i]]] : [])));
}
