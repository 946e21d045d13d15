// Decides which walk a requested run works on. It needs the config, which whoever asked for the run may not have.
import { digest } from '../../digest.js';
import type { Walk } from '../../sources/source.js';
import type { Head, Run, WalkState } from '../rows/head.js';
import type { SourceRuntime } from '../source-runtime.js';

export function identityOf({ options: { key, ignore } }: SourceRuntime): NonNullable<Head['identity']> {
  return { key, ignore: [...ignore].sort() };
}

export function identityChanged(head: Head, runtime: SourceRuntime): boolean {
  return head.identity !== undefined && JSON.stringify(head.identity) !== JSON.stringify(identityOf(runtime));
}

/** Why the run must not start, if so. */
export function refusal(head: Head, { request }: Run, runtime: SourceRuntime, rows: number): string | undefined {
  const { name, source } = runtime;
  if (request.kind === 'backfill' && source.reconcileMs === undefined) {
    return `${name} has no cursor, so --from and --to mean nothing to it.`;
  }
  return rows === 0 || request.rekey || !identityChanged(head, runtime) ? undefined : identityRefusal(head, runtime);
}

export function identityRefusal(head: Head, runtime: SourceRuntime): string {
  const { name } = runtime;
  const show = (identity: Head['identity']): string =>
    `key ${JSON.stringify(identity?.key ?? 'default')}, ignore ${JSON.stringify(identity?.ignore)}`;
  return (
    `The rows of ${name} were written with ${show(head.identity)}, and the config now says ${show(identityOf(runtime))}. ` +
    `Change it back, or run \`weir run ${name} --rekey\`.`
  );
}

function modeOf(head: Head, { request, startedAt }: Run, { source }: SourceRuntime): Walk['mode'] {
  if (request.kind === 'backfill') return 'backfill';
  if (request.kind === 'add' || request.kind === 'retry') return 'added';
  if (request.kind === 'full' || request.rekey || request.allowDeletes) return 'full';
  if (source.reconcileMs === undefined || head.cursor === undefined) return 'full';
  // A cursor that was set by hand has had no full walk behind it, and its time runs from then.
  const since = head.lastFull?.startedAt ?? head.cursorSetAt ?? 0;
  return startedAt - since >= source.reconcileMs ? 'full' : 'incremental';
}

function continues(last: WalkState, { request }: Run, mode: Walk['mode'], origins: string): boolean {
  if (request.kind === 'add' || request.kind === 'retry') return true;
  // What is unfinished in a settled walk is an errand's, and is no reason to leave the source unread.
  if (!last.unfinished || last.settled || request.rekey || last.origins !== origins) return false;
  if (mode === 'backfill' || last.mode === 'backfill')
    return JSON.stringify(last.range) === JSON.stringify(request.range);
  return last.mode === 'full' || (last.mode === 'incremental' && request.kind === 'run');
}

export function originsOf({ source, reach }: SourceRuntime): string {
  return digest(JSON.stringify([...source.origins].sort()) + reach).slice(0, 10);
}

export function planWalk(head: Head, run: Run, runtime: SourceRuntime): WalkState {
  const mode = modeOf(head, run, runtime);
  const origins = originsOf(runtime);
  if (head.walk && continues(head.walk, run, mode, origins)) return head.walk;
  const [requests, errors] = head.recent.reduce(([a, b], [c, d]) => [a + c, b + d], [0, 0]);
  const number = head.walks + 1;
  return {
    number,
    first: number,
    openedBy: run.number,
    origins,
    moved: head.walk !== undefined && head.walk.origins !== origins,
    startedAt: run.startedAt,
    mode,
    cursor: head.cursor,
    range: run.request.range,
    errorRate: requests === 0 ? 0 : Math.min(1, errors / requests),
  };
}
