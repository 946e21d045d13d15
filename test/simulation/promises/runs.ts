// Never green in doubt: when a run closes as complete, or a cursor moves, all that the walk had to meet is in `data/`.
import type { Head } from '../../../shared/engine/head.js';
import type { RunSummary } from '../../../shared/engine/summary.js';
import type { Origin } from '../origins/origin.js';
import { Broken, type World } from '../world.js';
import type { Evidence, OutputWatch } from './output.js';

export interface RunWatch {
  onSummary(summary: RunSummary): void;
  onHead(head: Head): void;
  head: Head | undefined;
  closed: RunSummary[];
}

export function watchRuns({ skewMs }: World, { history }: Origin, output: OutputWatch, { walks }: Evidence): RunWatch {
  const summaries = new Map<string, RunSummary>();

  function expectWhole({ walk }: Head, claim: string) {
    const since = (walk?.startedAt ?? 0) - skewMs;
    for (const key of history.lasting(since, { unedited: true })) {
      const value = output.live.get(key);
      if (value !== undefined && history.gave(since, key, value)) continue;
      const fault = value === undefined ? 'has no row' : `still has the value ${value}`;
      throw new Broken('never green in doubt', `${claim}, and ${key} ${fault}.`);
    }
  }

  const watch: RunWatch = {
    head: undefined,
    closed: [],
    onSummary: (summary) => summaries.set(summary.id, summary),
    onHead(head) {
      const old = watch.head;
      watch.head = head;
      if (head.open && head.walk && head.open.phase !== 'requested') walks.set(head.open.id, head.walk);
      if (JSON.stringify(head.cursor) !== JSON.stringify(old?.cursor)) expectWhole(head, 'the cursor moved');
      if (!old?.open || old.open.id === head.open?.id) return;
      const summary = summaries.get(old.open.id);
      if (!summary) throw new Broken('nothing lost', `the run ${old.open.id} closed with no summary.`);
      watch.closed.push(summary);
      if (summary.status === 'complete' && (summary.kind === 'run' || summary.kind === 'full'))
        expectWhole(head, `the run ${summary.id} is complete`);
    },
  };
  return watch;
}
