// Every failed and waiting task, by cause and one by one.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Cause, ListedTask } from '../../../shared/app/read/detail-types.js';
import { counted, formatCount } from '../../../shared/base/display.js';
import type { Choice, SourceView } from '../calls.js';
import { Action, type Actions } from './actions.js';
import { ask } from './api.js';
import { tasksVersion, useAnswer } from './live.js';
import { Badge, Button, Card, type Column, Empty, Relative, Table, Trouble } from './parts.js';

const PAGE = 25;

async function askToDismiss({ confirm }: Actions, source: string, choice: Choice): Promise<void> {
  const tasks = counted(await ask('countTasks', { source, ...choice }), 'task');
  confirm({
    title: `Dismiss ${tasks}?`,
    text: 'A dismissed task is forgotten, and what it would have given stays missing. No row is deleted. A walk that finds the task again tries it again.',
    verb: `Dismiss ${tasks}`,
    deletes: true,
    go: () => ask('dismiss', { source, ...choice }),
  });
}

function TaskButtons({ source, choice }: { source: string; choice: Choice }): VNode {
  return (
    <span class="buttons">
      <Action kind="small" work={() => ask('retry', { source, ...choice })}>
        Retry
      </Action>
      <Action kind="small" work={(actions) => askToDismiss(actions, source, choice)}>
        Dismiss…
      </Action>
    </span>
  );
}

function retryState({ run, queuedRun, activity }: SourceView): string {
  if (queuedRun?.kind === 'retry') return 'A retry is queued. It starts when the open run ends.';
  if (run?.kind !== 'retry') return '';
  if (activity === 'paused') return 'The retry waits until the source is resumed.';
  return activity === 'running' ? 'A retry is running.' : `The retry is ${activity}.`;
}

function Tasks({ view, run, cause }: { view: SourceView; run: string | undefined; cause: string | undefined }): VNode {
  const { source, at } = view;
  const [skip, setSkip] = useState(0);
  const { result, error } = useAnswer('tasks', { source, run, cause, skip, limit: PAGE }, tasksVersion(view));
  if (!result) return <Trouble text={error} />;
  const { tasks, hasMore } = result;
  const dueOf = ({ due }: ListedTask): VNode | string | null => {
    if (!due) return null;
    return Date.parse(due) <= Date.parse(at) ? 'now' : <Relative time={due} now={at} />;
  };
  const columns: Column<ListedTask>[] = [
    { heading: 'URL', kind: 'url', cell: ({ url }) => url },
    { heading: 'State', cell: ({ state }) => <Badge tone={state === 'failed' ? 'bad' : 'warn'}>{state}</Badge> },
    { heading: 'Due', cell: dueOf },
    { heading: 'Tries', kind: 'number', cell: ({ attempts }) => attempts },
    { heading: 'Error', kind: 'long', cell: (task) => task.error },
    { heading: '', kind: 'acts', cell: ({ id }) => <TaskButtons source={source} choice={{ ids: [id] }} /> },
  ];
  const pager = (skip > 0 || hasMore) && (
    <>
      <small>
        {formatCount(skip + 1)} to {formatCount(skip + tasks.length)}
      </small>
      <Button isOff={skip === 0} onPress={() => setSkip(skip - PAGE)}>
        Previous
      </Button>
      <Button isOff={!hasMore} onPress={() => setSkip(skip + PAGE)}>
        Next
      </Button>
    </>
  );
  return (
    <Card title="Tasks" action={pager}>
      <Table items={tasks} columns={columns} empty="No further task." look="stacked" />
    </Card>
  );
}

/** With `run`, only the tasks whose last try was in that run. */
export function Failures({ view, run }: { view: SourceView; run?: string }): VNode {
  const { source } = view;
  const { result, error } = useAnswer('causes', { source, run }, tasksVersion(view));
  const [picked, pick] = useState<string>();
  const total = view.failedTasks + view.waitingTasks;
  const causes = result?.causes ?? [];
  const only = causes.find(({ cause }) => cause === picked)?.cause;
  const columns: Column<Cause>[] = [
    {
      heading: 'Cause',
      kind: 'long',
      cell: ({ cause }) => (
        <button
          type="button"
          class="link"
          title="List only these tasks"
          aria-pressed={cause === only}
          onClick={() => pick(cause === only ? undefined : cause)}
        >
          {cause}
        </button>
      ),
    },
    { heading: 'Failed', kind: 'number', cell: ({ failed }) => formatCount(failed) },
    { heading: 'Waiting', kind: 'number', cell: ({ waiting }) => formatCount(waiting) },
  ];
  // These buttons act on a cause's tasks of every run, so a run's view, which lists only its own, has none.
  if (run === undefined)
    columns.push({
      heading: '',
      kind: 'acts',
      cell: ({ cause }) => <TaskButtons source={source} choice={{ cause }} />,
    });
  const all = run === undefined && total > 0 && (
    <>
      <Action kind="primary" work={() => ask('retry', { source })}>
        Retry all
      </Action>
      <Action work={(actions) => askToDismiss(actions, source, {})}>Dismiss all…</Action>
    </>
  );
  const empty = run ? "This run's tasks have since been tried again, or dismissed." : 'No task is waiting or failed.';
  return (
    <>
      <Card title="Failures" action={all}>
        <p role="status">{retryState(view)}</p>
        <Trouble text={error} />
        {result && <Table items={causes} columns={columns} empty={empty} look="stacked" />}
        {result && !run && result.grouped > 0 && result.grouped < total && (
          <Empty text={`These are the causes of the first ${counted(result.grouped, 'task')}.`} />
        )}
      </Card>
      {causes.length > 0 && <Tasks key={only} view={view} run={run} cause={only} />}
    </>
  );
}
