// The list of a source's runs, and one run's own view.
import type { ComponentChildren, VNode } from 'preact';
import type { RunSummary } from '../../../shared/app/read/detail-types.js';
import { counted, formatCount, formatDuration, formatTime, formatUsd } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Failures } from './failures.js';
import { useAnswer } from './live.js';
import {
  Badge,
  Card,
  type Column,
  Empty,
  type Figure,
  Figures,
  Pairs,
  Prose,
  Relative,
  Table,
  Trouble,
} from './parts.js';
import { linkTo } from './route.js';
import { Rows } from './rows.js';
import { KINDS, RUN_TONES } from './state.js';

const tookOf = ({ start, end }: RunSummary): string => formatDuration(Date.parse(end) - Date.parse(start));

function emptiedNote({ emptiedFields = [] }: RunSummary): string[] {
  return emptiedFields.length > 0 ? [`Mostly null: ${emptiedFields.map(({ field }) => field).join(', ')}.`] : [];
}

function notesOf(run: RunSummary): string[] {
  return [
    ...(run.stoppedBy ? [run.stoppedBy.message] : []),
    ...(run.failures > 0 ? [`${counted(run.failures, 'task')} failed.`] : []),
    ...(run.waiting > 0 ? [`${counted(run.waiting, 'task')} had to wait.`] : []),
    ...emptiedNote(run),
  ];
}

export function Runs(props: { view: SourceView; runs: RunSummary[]; action: ComponentChildren }): VNode {
  const { source, at } = props.view;
  const count = (heading: string, name: 'requests' | 'inserts' | 'updates' | 'deletes'): Column<RunSummary> => ({
    heading,
    kind: 'number',
    cell: (run) => formatCount(run[name]),
  });
  const columns: Column<RunSummary>[] = [
    { heading: 'Run', kind: 'code', cell: ({ id }) => <a href={linkTo({ source, run: id })}>{id}</a> },
    { heading: 'Status', cell: (run) => <Badge tone={RUN_TONES[run.status]}>{run.status}</Badge> },
    { heading: 'Kind', cell: ({ kind }) => KINDS[kind] },
    { heading: 'Ended', cell: ({ end }) => <Relative time={end} now={at} /> },
    { heading: 'Took', kind: 'number', cell: tookOf },
    count('Requests', 'requests'),
    count('New', 'inserts'),
    count('Changed', 'updates'),
    count('Deleted', 'deletes'),
    {
      heading: 'Notes',
      kind: 'long',
      cell: (run) => [...notesOf(run), ...run.doubts.map(({ kind }) => `In doubt: ${kind}.`)].join(' '),
    },
  ];
  return (
    <Card title="Runs" action={props.action}>
      <Table items={props.runs} columns={columns} empty="No run has ended yet." />
    </Card>
  );
}

function figuresOf(run: RunSummary): Figure[] {
  const { cost } = run;
  return [
    ['Took', tookOf(run)],
    ['Requests', formatCount(run.requests), counted(run.errors, 'error')],
    [
      'Tasks done',
      formatCount(run.successes),
      `${formatCount(run.waiting)} waiting, ${formatCount(run.failures)} failed`,
    ],
    ['Rows', formatCount(run.rows), counted(run.shards, 'shard')],
    ['New', formatCount(run.inserts), `${formatCount(run.updates)} changed, ${formatCount(run.deletes)} deleted`],
    [
      'Cost',
      cost.metered ? formatUsd(cost.usd) : '–',
      cost.metered ? `at prices of ${cost.pricesOf}` : 'not run on AWS',
    ],
  ];
}

function Ended({ run }: { run: RunSummary }): VNode {
  const notes = notesOf(run);
  const counts = Object.entries(run.counts).map(([name, count]): [string, string] => [name, formatCount(count)]);
  return (
    <>
      {run.doubts.map(({ kind, message, remedy }) => (
        <div class="finding bad">
          <strong>
            <Prose text={message} />
          </strong>{' '}
          <small>{kind}</small>
          <p>
            <Prose text={remedy} />
          </p>
        </div>
      ))}
      {notes.length > 0 && (
        <div class="finding warn">
          <Prose text={notes.join(' ')} />
        </div>
      )}
      <Figures figures={figuresOf(run)} />
      <Card title="Details">
        <Pairs
          pairs={[
            ['Began', formatTime(run.start)],
            ['Ended', formatTime(run.end)],
            ['Mode', run.mode],
            ['Cursor moved to', run.cursorTime],
            ...counts,
          ]}
        />
      </Card>
    </>
  );
}

export function RunView({ view, id }: { view: SourceView; id: string }): VNode {
  const { source } = view;
  const { result: run, error } = useAnswer('run', { source, id }, [view.run?.id, view.recentRuns[0]?.end].join());
  if (!run)
    return error ? <Trouble text={error} /> : <Empty text={run === null ? `There is no run ${id}.` : 'Loading…'} />;
  const isOpen = run.status === 'open';
  return (
    <>
      <div class="title">
        <h2>
          {KINDS[run.kind]} <code>{run.id}</code>
        </h2>
        <Badge tone={isOpen ? 'busy' : RUN_TONES[run.status]}>{run.status}</Badge>
      </div>
      {!isOpen && <Ended run={run} />}
      {(isOpen ? (view.run?.failed ?? 0) : run.failures + run.waiting) > 0 && <Failures view={view} run={run.id} />}
      <Rows view={view} run={run.id} />
    </>
  );
}
