// What the page asks for each time it looks: a source's status, what it is doing, and what tells that more has changed.
import type { Head } from '../../engine/state/head.js';
import { totalTasks } from '../../engine/state/progress.js';
import { lastCommit, liveKeys, NO_TOTALS, visibleCommit } from '../../output/shard-index.js';
import type { Activity, Glance } from '../read/detail-types.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Facts } from './facts.js';
import type { SourceStatus } from './report.js';
import { judgeSources } from './source-statuses.js';

function activityOf({ state, findings, hosts }: SourceStatus, { head, motion }: Facts, isAws: boolean): Activity {
  if (state !== 'running') return state;
  if (findings.some(({ check }) => check === 'stalled-run')) return !isAws && motion === 'none' ? 'killed' : 'stalled';
  if (motion === 'waiting') return hosts.some(({ heldUntil }) => heldUntil) ? 'held' : 'waiting';
  return head.open?.phase === 'requested' ? 'starting' : 'running';
}

function missingKeysOf({ doubts = [] }: Head, keys: number): number | null {
  for (const doubt of doubts) {
    if (doubt.kind === 'too-many-deletes') return doubt.facts.gone;
    if (doubt.kind === 'shrunk') return keys - doubt.facts.found;
  }
  return null;
}

export async function readGlances(
  workspace: Workspace,
  names: readonly string[],
  weir: (...words: string[]) => string,
): Promise<Glance[]> {
  const { sources } = (await workspace.project()).outline;
  const store = await workspace.existingStore();
  return judgeSources(workspace, names, weir, async (status, facts): Promise<Glance> => {
    const { source } = status;
    const { head, progress } = facts;
    const commit = store && (await visibleCommit(store, source, await lastCommit(store, source)));
    const totals = commit?.totals ?? NO_TOTALS;
    const keys = liveKeys(totals);
    // The first start tells a store from another that was made in its place.
    const rewriteVersion = [head.track?.firstStart, head.firstWalk, head.erasures, totals.removed].join();
    return {
      ...status,
      type: (Object.hasOwn(sources, source) && sources[source]?.type) || null,
      activity: activityOf(status, facts, workspace.aws),
      total: (progress && totalTasks(progress)) ?? null,
      queuedRun: head.next ? { id: head.next.id, kind: head.next.request.kind } : null,
      keys,
      missingKeys: missingKeysOf(head, keys),
      outputVersion: [rewriteVersion, commit?.number, commit?.at].join(),
      rewriteVersion,
      cursorVersion: [head.cursorSetAt, head.walk?.number, head.walk?.settled].join(),
    };
  });
}
