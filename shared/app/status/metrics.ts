// The CloudWatch metrics of a stack. Each is billed, so there is one of each for all sources together.

import type { AwsOptions } from '../../config/aws.js';
import type { ConfigOutline } from '../../config/config.js';
import { isLoadedByStack } from '../../config/destinations.js';
import type { Check } from './report.js';

/** The metrics have one dimension, `service`, whose value is the stack's name. */
export const NAMESPACE = 'Weir';

export const wantsMetrics = ({ monitoring }: AwsOptions): boolean => monitoring.alarms || monitoring.dashboard;

/** Each counts the sources that have this problem, and has an alarm. */
export const CHECK_METRICS = {
  'stalled-run': 'StalledRun',
  'missed-schedule': 'MissedSchedule',
  'incomplete-run': 'IncompleteRun',
  shrunk: 'Shrunk',
  'cut-off': 'CutOff',
  'emptied-fields': 'EmptiedFields',
  'error-rate': 'ErrorRate',
  lag: 'Lag',
  backlog: 'Backlog',
  'empty-runs': 'EmptyRuns',
} as const satisfies Partial<Record<Check, string>>;

/**
 * Counts the sources with a doubt, under the further dimension `kind`. It is sent, and so billed, only while there is
 * one.
 */
export const DOUBT_METRIC = 'Doubts';

/** Counts the sources whose events wait in the outbox, and has an alarm. It too is sent only while there is one. */
export const UNSENT_METRIC = 'UnsentEvents';

/**
 * Only a stack with destinations sends these. `behind` counts the sources with that problem, and has an alarm. `lag` is
 * the greatest, and is for the dashboard.
 */
export const LOAD_METRICS = { behind: 'DestinationBehind', lag: 'DestinationLagSeconds' } as const;

export const hasLoads = ({ destinations }: Pick<ConfigOutline, 'destinations'>): boolean =>
  Object.values(destinations).some(isLoadedByStack);

/** Only the dashboard shows these. */
export const WORK_METRICS = {
  requests: 'Requests',
  errors: 'Errors',
  rows: 'TotalRows',
  backlog: 'OpenTasks',
  lag: 'LagSeconds',
} as const;
