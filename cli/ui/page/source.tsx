// One source: its state and buttons, and beneath them the tab that the address names.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Settings } from '../../../shared/app/read/detail-types.js';
import { formatCount } from '../../../shared/base/display.js';
import type { Overview, SourceView } from '../calls.js';
import { Controls, Remedy } from './controls.js';
import { Failures } from './failures.js';
import { KeyView } from './key-view.js';
import { useAnswer } from './live.js';
import { Button, Prose, Relative, Trouble } from './parts.js';
import { linkTo, type Route } from './route.js';
import { Rows } from './rows.js';
import { Runs, RunView } from './runs.js';
import { type Look, livePoints } from './series.js';
import { Fields, SettingsCard, Shards } from './setup.js';
import { FirstStep } from './sources.js';
import { Progress, State } from './state.js';
import { Summary } from './summary.js';

const RUNS_AT_A_TIME = 60;
const TABS = { overview: 'Overview', rows: 'Rows', runs: 'Runs', failures: 'Failures', setup: 'Setup' };

function Findings({ view, settings }: { view: SourceView; settings: Settings | null | undefined }): VNode {
  return (
    <>
      {view.findings.map((finding) => (
        <div
          key={`${finding.check} ${finding.doubt}`}
          class={`finding spread ${finding.level === 'problem' ? 'bad' : 'warn'}`}
        >
          <div>
            <strong>
              <Prose text={finding.message} />
            </strong>{' '}
            <small>{finding.doubt ?? finding.check}</small>
            <p>
              <Prose text={finding.advice} />
            </p>
            {finding.check === 'stuck-workers' &&
              view.stuckWorkers.map(({ worker, since }) => (
                <p>
                  <code>{worker}</code> began failing <Relative time={since} now={view.at} />
                </p>
              ))}
          </div>
          <Remedy view={view} settings={settings} finding={finding} />
        </div>
      ))}
    </>
  );
}

function tabOf({ run, key, tab = '' }: Route): keyof typeof TABS {
  if (key !== undefined) return 'rows';
  if (run !== undefined) return 'runs';
  return Object.hasOwn(TABS, tab) ? (tab as keyof typeof TABS) : 'overview';
}

export function Source(props: { view: SourceView; overview: Overview; looks: Look[]; route: Route }): VNode {
  const { view, overview, route } = props;
  const { source, recentRuns } = view;
  const tab = tabOf(route);
  const [runs, setRuns] = useState(RUNS_AT_A_TIME);
  const version = [
    overview.configVersion,
    view.outputVersion,
    view.cursorVersion,
    recentRuns[0]?.end,
    view.emptiedFields.length,
  ].join();
  const { result: detail, error } = useAnswer('detail', { source, runs }, version);
  const failures = view.failedTasks + view.waitingTasks;
  const isNew = view.activity === 'new' && view.type !== null;

  function content(): VNode | undefined {
    if (route.key !== undefined)
      return <KeyView key={route.key + view.rewriteVersion} view={view} sought={route.key} />;
    if (route.run !== undefined) return <RunView key={route.run} view={view} id={route.run} />;
    if (tab === 'rows') return <Rows view={view} />;
    if (tab === 'failures') return <Failures view={view} />;
    if (!detail) return undefined;
    if (tab === 'runs') {
      const more = detail.runs.length >= runs && <Button onPress={() => setRuns(2 * runs)}>Show more</Button>;
      return <Runs view={view} runs={detail.runs} action={more} />;
    }
    if (tab === 'overview' && !isNew)
      return <Summary view={view} runs={detail.runs} live={livePoints(props.looks, overview.smoothMs)} />;
    return (
      <>
        <SettingsCard view={view} settings={detail.settings} />
        {!isNew && <Fields fields={detail.fields} source={source} />}
        {!isNew && <Shards shards={detail.shards} now={view.at} />}
      </>
    );
  }

  return (
    <>
      <div class="spread">
        <div class="title">
          <h1>{source}</h1>
          <State view={view} />
        </div>
        <Controls view={view} settings={detail?.settings} />
      </div>
      {isNew && <FirstStep view={view} />}
      <Trouble text={view.workerFault} />
      <Progress view={view} />
      <nav class="tabs" aria-label="Views">
        {Object.entries(TABS).map(([name, label]) => (
          <a href={linkTo({ source, tab: name })} aria-current={name === tab ? 'page' : undefined}>
            {label}
            {name === 'failures' && failures > 0 && <span class="count">{formatCount(failures)}</span>}
          </a>
        ))}
      </nav>
      {tab === 'overview' && <Findings view={view} settings={detail?.settings} />}
      <Trouble text={error} />
      {content()}
    </>
  );
}
