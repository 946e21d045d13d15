// The first view: one table of all sources.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted, formatCount, formatTime } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Action } from './actions.js';
import { ask } from './api.js';
import { MainControl } from './controls.js';
import { Card, type Column, Prose, Relative, Switch, Table } from './parts.js';
import { linkTo } from './route.js';
import { byUrgency, labelsOf, RUN_TONES, reasonOf, State } from './state.js';

const GROUPS: Record<string, (view: SourceView) => boolean> = {
  All: () => true,
  Unhealthy: ({ healthy }) => !healthy,
  Running: ({ state, activity }) => state === 'running' && activity !== 'killed',
  Paused: ({ state }) => state === 'paused',
};

/** A mark for each run, the newest last. */
function LatestRuns({ view: { source, recentRuns } }: { view: SourceView }): VNode {
  return (
    <span class="marks">
      {recentRuns.toReversed().map(({ id, status, end, rows }) => (
        <a
          class={RUN_TONES[status]}
          href={linkTo({ source, run: id })}
          tabIndex={-1}
          title={`${formatTime(end)}: ${status}, ${counted(rows, 'row')}`}
        >
          {status}
        </a>
      ))}
    </span>
  );
}

const COLUMNS: Column<SourceView>[] = [
  {
    heading: 'Source',
    kind: 'name',
    cell: ({ source, type }) => (
      <>
        <a href={linkTo({ source })}>{source}</a> <small>{type}</small>
      </>
    ),
  },
  { heading: 'State', cell: (view) => <State view={view} /> },
  { heading: 'Reason', kind: 'long', cell: (view) => (reasonOf(view) ? <Prose text={reasonOf(view)} /> : null) },
  {
    heading: 'Last success',
    cell: ({ lastSuccess, at }) => (lastSuccess ? <Relative time={lastSuccess.end} now={at} /> : 'never'),
  },
  {
    heading: 'Next run',
    cell: ({ nextRun, state, at }) => (nextRun && state !== 'paused' ? <Relative time={nextRun} now={at} /> : null),
  },
  { heading: 'Latest runs', cell: (view) => (view.recentRuns.length > 0 ? <LatestRuns view={view} /> : null) },
  { heading: 'Rows', kind: 'number', cell: ({ rows }) => formatCount(rows) },
  { heading: '', kind: 'acts', cell: (view) => <MainControl view={view} kind="small" /> },
];

export function FirstStep({ view: { source, runCommand } }: { view: SourceView }): VNode {
  return (
    <section class="card first" aria-label="Next step">
      <h2>Start the first run</h2>
      <p>
        Nothing has been fetched yet. Start it here, or with <Prose text={runCommand} /> in a terminal. Its progress and
        its rows then show on this page.
      </p>
      <Action kind="primary" work={() => ask('start', { source })}>
        Run {source}
      </Action>
    </section>
  );
}

export function Sources({ sources }: { sources: SourceView[] }): VNode {
  const [sought, seek] = useState('');
  const [group, setGroup] = useState('All');
  const words = sought.toLowerCase().split(/\s+/);
  const fits = (view: SourceView): boolean => {
    const labels = labelsOf(view).map(([label]) => label);
    const text = [view.source, view.type, reasonOf(view)].join(' ').toLowerCase();
    return words.every((word) => text.includes(word) || labels.some((label) => label.startsWith(word)));
  };
  const shown = sources.filter((view) => GROUPS[group]?.(view) && fits(view)).sort(byUrgency);
  const choices = Object.entries(GROUPS).map(([name, has]): [string, string] => [
    `${name} ${sources.filter(has).length}`,
    name,
  ]);
  const filters = (
    <>
      <Switch choices={choices} chosen={group} choose={setGroup} />
      <input
        type="search"
        aria-label="Filter the sources"
        placeholder="Filter"
        onInput={({ currentTarget }) => seek(currentTarget.value)}
      />
    </>
  );
  const [first] = sources;
  return (
    <>
      {first && sources.every(({ activity }) => activity === 'new') && <FirstStep view={first} />}
      <Card title="Sources" action={filters}>
        <Table items={shown} columns={COLUMNS} empty="No source fits the filter." look="stacked" />
      </Card>
    </>
  );
}
