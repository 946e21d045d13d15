// Decides which walk a requested run works on. The keeper does this because the requester may not have the config.

import { digest } from '../../base/digest.js';
import { WALK_DOUBTS } from '../../base/doubts/walks.js';
import type { Walk } from '../../sources/source.js';
import { requestChanged } from '../context/request-digest.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import type { Head, Run, RunRequest, WalkState } from '../state/head.js';

export function keyConfigOf({ options: { key, ignore } }: SourceRuntime): NonNullable<Head['identity']> {
  return { key, ignore: [...ignore].sort() };
}

export function keyConfigChanged(head: Head, runtime: SourceRuntime): boolean {
  return head.identity !== undefined && JSON.stringify(head.identity) !== JSON.stringify(keyConfigOf(runtime));
}

/**
 * What to set in the head when a walk begins without `--rekey`. A source with no records may have changed its `key` or
 * `ignore`. Then `rekeyed` makes the sealer drop whatever a frozen worker stages under the old ones.
 */
export function adoptKeyConfig(head: Head, runtime: SourceRuntime, walk: WalkState): Partial<Head> {
  const rekeyed = keyConfigChanged(head, runtime) ? { walk: walk.number, replay: 0 } : head.rekeyed;
  return { identity: keyConfigOf(runtime), rekeyed };
}

/** Why the run must not start, if so. */
export function reasonToRefuse(head: Head, { request }: Run, runtime: SourceRuntime, rows: number): string | undefined {
  const { name, source } = runtime;
  if (request.kind === 'backfill' && source.traits.reconcileMs === undefined) {
    return `${name} has no cursor, so --from and --to mean nothing to it.`;
  }
  return rows === 0 || request.rekey || !keyConfigChanged(head, runtime) ? undefined : keyConfigRefusal(head, runtime);
}

export function keyConfigRefusal(head: Head, runtime: SourceRuntime): string {
  const { name } = runtime;
  const show = (keyConfig: Head['identity']): string =>
    `key ${JSON.stringify(keyConfig?.key ?? 'default')}, ignore ${JSON.stringify(keyConfig?.ignore)}`;
  return (
    `The rows of ${name} were written with ${show(head.identity)}, and the config now says ${show(keyConfigOf(runtime))}. ` +
    `Change it back, or run \`weir run ${name} --rekey\`.`
  );
}

const isAccepting = ({ accept, allowDeletes }: RunRequest): boolean => Boolean(accept || allowDeletes);

function modeOf(head: Head, { request, startedAt }: Run, runtime: SourceRuntime): Walk['mode'] {
  const { reconcileMs } = runtime.source.traits;
  if (request.kind === 'backfill') return 'backfill';
  if (request.kind === 'add' || request.kind === 'retry') return 'added';
  if (request.kind === 'full' || request.rekey || isAccepting(request)) return 'full';
  if (reconcileMs === undefined || head.cursor === undefined || requestChanged(head.request, runtime.request))
    return 'full';
  // Only a full walk can show that the source has its size again.
  if (head.doubts?.some(({ kind }) => kind in WALK_DOUBTS)) return 'full';
  // A cursor that was set by hand has no full walk behind it, so the interval counts from when it was set. A recovered
  // cursor has neither time, and may be ahead of records that the last run missed, so it gets a full walk.
  const since = head.lastFull?.startedAt ?? head.cursorSetAt;
  return since === undefined || Math.abs(startedAt - since) >= reconcileMs ? 'full' : 'incremental';
}

function mustRereadAllPages(
  { walk, request: asked }: Head,
  { request, startedAt }: Run,
  runtime: SourceRuntime,
): boolean {
  if (request.kind === 'full' || walk?.reread === undefined || requestChanged(asked, runtime.request)) return true;
  return startedAt - walk.reread.at >= (runtime.source.traits.rereadMs ?? Number.POSITIVE_INFINITY);
}

/** Whether the walk began with a different scope or request from this config's, and so cannot be continued. */
export function walkBeganUnderOtherConfig(walk: WalkState, runtime: SourceRuntime): boolean {
  const { request, canaries } = runtime;
  // During a canary, two versions of the loose settings alternate, so they are ignored here. The next walk picks them
  // up.
  const current = canaries && walk.request ? { ...request, loose: walk.request.loose } : request;
  return walk.origins !== scopeDigestOf(runtime) || requestChanged(walk.request, current);
}

function continuesLastWalk(last: WalkState, { request }: Run, mode: Walk['mode'], runtime: SourceRuntime): boolean {
  if (request.kind === 'add' || request.kind === 'retry') return true;
  // The open tasks of a settled walk come from a `retry` or an `add`, and must not stop a new walk from starting.
  if (!last.unfinished || last.settled || request.rekey || walkBeganUnderOtherConfig(last, runtime)) return false;
  if (mode === 'backfill' || last.mode === 'backfill')
    return JSON.stringify(last.range) === JSON.stringify(request.range);
  // The tasks that the last walk has already done were not read in the way that this request asks for.
  if (isAccepting(request) && !last.accepts) return false;
  if (request.kind === 'full' && runtime.pageRulesDigest !== undefined && !last.rereads) return false;
  return last.mode === 'full' || (last.mode === 'incremental' && request.kind === 'run');
}

export function scopeDigestOf({ source, scopeDigest }: SourceRuntime): string {
  return digest(JSON.stringify([...source.traits.origins].sort()) + scopeDigest).slice(0, 10);
}

export function planWalk(head: Head, run: Run, runtime: SourceRuntime): WalkState {
  const mode = modeOf(head, run, runtime);
  const origins = scopeDigestOf(runtime);
  const hasSameKeys = !keyConfigChanged(head, runtime) || run.request.kind === 'add' || run.request.kind === 'retry';
  if (head.walk && hasSameKeys && continuesLastWalk(head.walk, run, mode, runtime)) return head.walk;
  const [requests, errors] = head.recent.reduce(([a, b], [c, d]) => [a + c, b + d], [0, 0]);
  const number = head.walks + 1;
  const isRereading = mode === 'full' && mustRereadAllPages(head, run, runtime);
  return {
    number,
    first: number,
    openedBy: run.number,
    origins,
    moved: head.walk !== undefined && walkBeganUnderOtherConfig(head.walk, runtime),
    request: runtime.request,
    accepts: isAccepting(run.request) || undefined,
    rereads: isRereading || undefined,
    reread: isRereading ? { walk: number, at: run.startedAt } : head.walk?.reread,
    startedAt: run.startedAt,
    mode,
    // A cursor says nothing of the records that another request gives.
    cursor: requestChanged(head.request, runtime.request) ? undefined : head.cursor,
    range: run.request.range,
    errorRate: requests === 0 ? 0 : Math.min(1, errors / requests),
  };
}
