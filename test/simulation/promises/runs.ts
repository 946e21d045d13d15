// Never green in doubt: when a run closes as complete, or a cursor moves, all that the walk had to meet is in `data/`.
import type { Head } from '../../../shared/engine/state/head.js';
import type { RunSummary } from '../../../shared/engine/state/summary.js';
import { isBelieved, isTold } from '../origins/lie.js';
import type { Origin } from '../origins/origin.js';
import { Broken, type World } from '../world.js';
import { expectCause } from './doubts.js';
import { isNewKey, NEW_KEY } from './orders.js';
import type { Evidence, OutputWatch, WalkTimes } from './output.js';
import type { TaskWatch } from './tasks.js';

export interface RunWatch {
  onSummary(summary: RunSummary): void;
  onHead(head: Head): void;
  /** A task's row was written, and the watch on tasks has seen it. */
  onTask(): void;
  head: Head | undefined;
  closed: RunSummary[];
}

const hasShrunk = ({ doubts = [] }: Head) => doubts.some(({ kind }) => kind === 'shrunk');

export function watchRuns(
  { skewMs, scheduler }: World,
  origin: Origin,
  { output, tasks }: { output: OutputWatch; tasks: TaskWatch },
  { walks, orders }: Evidence,
): RunWatch {
  const { history, lie } = origin;
  const summaries = new Map<string, RunSummary>();

  let times: WalkTimes = { number: 0, startedAt: 0 };

  function expectWhole(claim: string) {
    const since = times.startedAt - skewMs;
    // Only a full walk brings back the old records that an accepted lie took away.
    const { walk, lastFull } = watch.head ?? {};
    if (isBelieved(lie, walk?.mode === 'incremental' && lastFull ? lastFull.startedAt - skewMs : since)) return;
    if (times.metLie && isTold(lie)) throw new Broken('never green in doubt', `${claim}, and its walk met a lie.`);
    const hasNewKeys = watch.head?.identity?.key?.[0] === NEW_KEY;
    for (const key of output.live.keys())
      if (isNewKey(key) !== hasNewKeys)
        throw new Broken('nothing repeated', `${claim}, and the old key ${key} is live.`);
    for (const id of history.lasting(since, { unedited: true })) {
      const key = hasNewKeys ? `x${id}` : id;
      const value = output.live.get(key);
      if (orders.erasing.has(key) || (value !== undefined && history.gave(since, id, value))) continue;
      const fault = value === undefined ? 'has no row' : `still has the value ${value}`;
      throw new Broken('never green in doubt', `${claim}, and ${key} ${fault}.`);
    }
  }

  const watch: RunWatch = {
    head: undefined,
    closed: [],
    onSummary: (summary) => summaries.set(summary.id, summary),
    onTask() {
      if (!lie || tasks.walkLiedTo < times.number || watch.head?.open?.phase === 'finishing') return;
      if (times.accepts && lie.isAcceptable) lie.wasAccepted = true;
      if (!lie.wasAccepted) times.metLie = true;
    },
    onHead(head) {
      const old = watch.head;
      watch.head = head;
      if (head.open && head.walk && head.open.phase !== 'requested') {
        const { first, startedAt, accepts, settled } = head.walk;
        if (first !== times.number) times = { number: first, startedAt, accepts };
        // What is added to a walk after its end was never accepted.
        if (settled && times.accepts) times = { ...times, accepts: undefined };
        if (head.open.ending?.whole) times.wholeAt ??= scheduler.now;
        walks.set(head.open.id, times);
      }
      if (head.open?.step !== old?.open?.step) {
        if (head.open?.phase === 'closing') tasks.onClosing();
        if (head.open?.phase === 'finishing' && head.open.ending?.whole) tasks.onClosed();
      }
      if (JSON.stringify(head.cursor) !== JSON.stringify(old?.cursor)) expectWhole('the cursor moved');
      if (!old?.open || old.open.id === head.open?.id) return;
      const summary = summaries.get(old.open.id);
      if (!summary) throw new Broken('nothing lost', `the run ${old.open.id} closed with no summary.`);
      watch.closed.push(summary);
      if (hasShrunk(old) && !hasShrunk(head) && summary.mode !== 'full')
        throw new Broken('never green in doubt', `the run ${summary.id} ended the doubt shrunk, with no full walk.`);
      expectCause(summary, origin, times, skewMs);
      if (summary.status === 'complete' && (summary.kind === 'run' || summary.kind === 'full'))
        expectWhole(`the run ${summary.id} is complete`);
    },
  };
  return watch;
}
