// The buttons that steer a source's runs.
import type { VNode } from 'preact';
import type { Settings } from '../../../shared/app/read/detail-types.js';
import type { Finding, OpenRun } from '../../../shared/app/status/report.js';
import { counted } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Action, type Question } from './actions.js';
import { ask } from './api.js';
import { linkTo } from './route.js';

function backfill({ source, type }: SourceView): Question {
  const [noun, from, to] = type === 'ids' ? ['ids', '1000', '2000'] : ['times', '2026-01-01', '2026-02-01'];
  return {
    title: `Backfill ${source}`,
    text: `Reads again what lies between two ${noun}, and leaves the cursor alone.`,
    fields: (
      <div class="fields">
        <label>
          From <input name="from" placeholder={from} required />
        </label>
        <label>
          To (optional) <input name="to" placeholder={to} />
        </label>
      </div>
    ),
    verb: 'Start the backfill',
    go(answers) {
      const bound = (name: string): string => String(answers.get(name)).trim();
      return ask('start', { source, from: bound('from'), to: bound('to') || undefined });
    },
  };
}

const cancel = (source: string, run: OpenRun): Question => ({
  title: `Cancel the run of ${source}?`,
  text: `It drops ${counted(run.queued, 'queued task')}, and keeps the rows of the ${counted(run.done, 'task')} done.`,
  verb: 'Cancel the run',
  deletes: true,
  go: () => ask('cancel', { source, id: run.id }),
});

/** The one button that a source most needs now. */
export function MainControl({ view, kind }: { view: SourceView; kind: 'primary' | 'small' }): VNode | null {
  const { source, activity, run, type } = view;
  const button = (label: string, call: 'resume' | 'pause' | 'start'): VNode => (
    <Action kind={kind === 'primary' && call === 'pause' ? undefined : kind} work={() => ask(call, { source })}>
      {label}
    </Action>
  );
  if (activity === 'paused') return button('Resume', 'resume');
  if (activity === 'killed') return button('Go on', 'resume');
  if (run) return button('Pause', 'pause');
  return type === null ? null : button('Run', 'start');
}

export function Controls({ view, settings }: { view: SourceView; settings: Settings | null | undefined }): VNode {
  const { source, activity, run, type } = view;
  const canStart = !run && activity !== 'paused' && type !== null;
  return (
    <div class="buttons">
      <MainControl view={view} kind="primary" />
      {canStart && <Action work={() => ask('start', { source, full: true })}>Full run</Action>}
      {canStart && settings?.canBackfill && <Action work={({ confirm }) => confirm(backfill(view))}>Backfill…</Action>}
      {canStart && <Action work={() => ask('pause', { source })}>Pause</Action>}
      {run && <Action work={({ confirm }) => confirm(cancel(source, run))}>Cancel…</Action>}
    </div>
  );
}

function accept({ source, keys, missingKeys }: SourceView, settings: Settings, allowDeletes: boolean): Question {
  const title = `Accept the change in ${source}?`;
  const go = (): Promise<null> => ask('start', { source, accept: true, allowDeletes });
  const walks = 'This starts a run that reads the whole source, and takes what it finds as normal from now on.';
  if (missingKeys !== null) {
    const limit = allowDeletes ? 'however many that is' : 'within `deletes.max`';
    const text = `The last walk missed ${counted(missingKeys, 'key')} of ${counted(keys, 'key')}. ${walks} It deletes each key that is still missing, ${limit}.`;
    return { title, text, verb: `Accept, and delete ${counted(missingKeys, 'key')}`, deletes: true, go };
  }
  const deletion = settings.deletes
    ? ` Of its ${counted(keys, 'key')}, it deletes those that it does not find, within \`deletes.max\`.`
    : '';
  return { title, text: walks + deletion, verb: 'Accept', deletes: settings.deletes, go };
}

/** The button that does what a finding advises, if the page has one. */
export function Remedy(props: {
  view: SourceView;
  settings: Settings | null | undefined;
  finding: Finding;
}): VNode | null {
  const { view, settings, finding } = props;
  const { source } = view;
  if (finding.check === 'failed-tasks')
    return (
      <a class="button" href={linkTo({ source, tab: 'failures' })}>
        See the tasks
      </a>
    );
  if (finding.check === 'emptied-fields')
    return <Action work={() => ask('acceptFields', { source })}>Accept as normal</Action>;
  // The advice is the one place that says which doubts these flags end.
  const flag = /`weir run \S+ --(accept|allow-deletes)\b/.exec(finding.advice)?.[1];
  if (!flag || !settings || view.run) return null;
  return (
    <Action work={({ confirm }) => confirm(accept(view, settings, flag === 'allow-deletes'))}>
      Accept the change…
    </Action>
  );
}
