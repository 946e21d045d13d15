import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Detail, FailedTask } from '../../../shared/app/read/detail-types.js';
import { counted, formatCount } from '../../../shared/base/display.js';
import type { Overview } from '../overview.js';
import { ask } from './api.js';
import { Badge, Card, type Column, Empty, Prose, Table } from './parts.js';

const COLUMNS: Column<FailedTask>[] = [
  { heading: 'URL', kind: 'code', cell: ({ url }) => url },
  { heading: 'State', cell: ({ state }) => state },
  { heading: 'Tries', kind: 'number', cell: ({ attempts }) => attempts },
  { heading: 'Error', kind: 'long', cell: ({ error }) => error },
];

export function Failures({ status, detail }: { status: Overview['sources'][number]; detail: Detail }): VNode {
  const { source, retry, state } = status;
  const [error, setError] = useState<string>();
  const total = status.failedTasks + status.waitingTasks;
  const start = (): void =>
    void ask(`sources/${source}/retry`, 'POST').then(
      () => setError(undefined),
      ({ message }: Error) => setError(message),
    );
  const waitsFor = state === 'paused' ? `The retry waits for \`weir resume ${source}\`.` : 'Working on them now.';
  // Never `disabled`, which would drop the keyboard's focus. A second press starts nothing.
  const action = (total > 0 || retry.working) && (
    <button type="button" class="primary" aria-disabled={retry.working} onClick={start}>
      {retry.working ? 'Retrying…' : `Retry ${counted(total, 'task')}`}
    </button>
  );
  return (
    <Card title="Failed tasks" action={action}>
      <p class="outcome" role="status">
        <Prose text={error ?? (retry.working ? waitsFor : (retry.outcome ?? ''))} />
      </p>
      {detail.causes.length === 0 && <Empty text="No task is waiting or failed." />}
      {detail.causes.map(({ cause, failed, waiting, examples }) => (
        <details key={cause}>
          <summary>
            <span class="cause">{cause}</span>
            {failed > 0 && <Badge tone="bad">{formatCount(failed)} failed</Badge>}
            {waiting > 0 && <Badge tone="warn">{formatCount(waiting)} waiting</Badge>}
          </summary>
          <Table items={examples} columns={COLUMNS} empty="" />
          {failed + waiting > examples.length && <Empty text={`\`weir failed ${source}\` lists them all.`} />}
        </details>
      ))}
      {detail.grouped > 0 && detail.grouped < total && (
        <Empty text={`These are the causes of the first ${counted(detail.grouped, 'task')}.`} />
      )}
    </Card>
  );
}
