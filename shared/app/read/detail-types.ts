// What the page shows of one source. Unlike `--json`, this may change with any release.
import type { FailedTask, RunKind, RunProgress, RunSummary } from '../../engine/state/summary.js';
import type { SourceStatus } from '../status/report.js';

export type { RunKind, RunProgress, RunSummary };

/**
 * What a source is doing now. An open run is `held` while a host has asked for a pause, `waiting` while nothing of it
 * is due or its parent is running, and `killed` if no process is working on it.
 */
export type Activity = 'new' | 'idle' | 'starting' | 'running' | 'held' | 'waiting' | 'stalled' | 'killed' | 'paused';

/** A source's status, and what else the page needs each time it looks. */
export interface Glance extends SourceStatus {
  /** Null if the source is stored but not in the config. */
  type: string | null;
  activity: Activity;
  /** How many tasks the open run has in all, if that is known. */
  total: number | null;
  /** The run that waits for the open one to end. */
  queuedRun: { id: string; kind: RunKind } | null;
  /** Keys that are not deleted. */
  keys: number;
  /** How many keys the last walk would have deleted but for a doubt. */
  missingKeys: number | null;
  /** Changes whenever the sealed rows do. */
  outputVersion: string;
  /** Changes whenever rows that were sealed earlier may have gone, and not when rows are only added. */
  rewriteVersion: string;
  /** Changes whenever the cursor does. */
  cursorVersion: string;
}

export interface Cause {
  cause: string;
  failed: number;
  waiting: number;
}

export interface ListedTask extends FailedTask {
  id: string;
}

export interface TaskPage {
  tasks: ListedTask[];
  hasMore: boolean;
}

export interface Causes {
  causes: Cause[];
  /** How many tasks the causes were drawn from. */
  grouped: number;
}

export interface ShardLine {
  path: string;
  rows: number;
  bytes: number;
  sealedAt: string;
}

export interface FieldFill {
  field: string;
  /** The share of the latest run's records in which the field is not null. */
  fill: number;
  usualFill: number;
  emptiedSinceRun: string | null;
}

/** A source as its config writes it. No reference to a secret is read, and credentials are masked. */
export interface Settings {
  urls: string[];
  schedule: string | null;
  timeZone: string;
  parent: string | null;
  key: string[];
  rate: string | null;
  /** Whether the config lets a walk delete keys. */
  deletes: boolean;
  canBackfill: boolean;
  /** As JSON. */
  cursor: string | null;
}

/** Each list has its newest first. */
export interface Detail {
  runs: RunSummary[];
  shards: ShardLine[];
  fields: FieldFill[];
  /** Null if the source is not in the config. */
  settings: Settings | null;
}

/** Rows travel as their lines of JSON, since a browser's parser would round their numbers. */
export interface RowPage {
  /** Newest first. */
  lines: string[];
  /** The range of `seq` that is being paged. */
  lowest: number;
  highest: number;
  /** The `from` of the next page, if there may be one. */
  older: number | null;
}

export interface KeyHistory {
  state: 'live' | 'deleted' | 'erased' | 'unknown';
  /** Newest first. */
  lines: string[];
  /** The `from` that goes on with the search, if it has not reached the key's first row. */
  older: number | null;
}
