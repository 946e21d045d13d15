// What the page may ask of the server. Each call is a POST of JSON to /api/<name>. Unlike `--json`, these may change
// with any release.
import type {
  Causes,
  Detail,
  Glance,
  KeyHistory,
  RowPage,
  RunProgress,
  RunSummary,
  TaskPage,
} from '../../shared/app/read/detail-types.js';

export interface SourceView extends Glance {
  /** The command that starts a run, in backquotes, with the flags that lead to this store. */
  runCommand: string;
  /** Why the process that the page started for the open run gave up. */
  workerFault: string | null;
}

export interface Overview {
  project: string;
  place: string;
  isAws: boolean;
  pollMs: number;
  /** Progress comes a batch at a time, so a live rate is taken over this long. */
  smoothMs: number;
  /** Counts the changes of the config. */
  configVersion: number;
  /** Why the config as it is saved now is not in force. */
  configFault: string | null;
  sources: SourceView[];
}

/** With neither, every failed and waiting task. */
export interface Choice {
  ids?: string[] | undefined;
  cause?: string | undefined;
}

export interface RunChoice {
  full?: boolean | undefined;
  from?: string | undefined;
  to?: string | undefined;
  accept?: boolean | undefined;
  allowDeletes?: boolean | undefined;
}

export const DOWNLOAD_FORMATS = ['jsonl', 'csv', 'parquet'] as const;
export type DownloadFormat = (typeof DOWNLOAD_FORMATS)[number];

type Call<Input, Result> = { input: Input & { source: string }; result: Result };

export interface Calls {
  overview: { input: object; result: Overview };
  detail: Call<{ runs: number }, Detail>;
  run: Call<{ id: string }, RunSummary | RunProgress | null>;
  rows: Call<{ from?: number | undefined; run?: string | undefined; limit: number }, RowPage>;
  key: Call<{ key: string; from?: number | undefined }, KeyHistory>;
  causes: Call<{ run?: string | undefined }, Causes>;
  tasks: Call<Choice & { run?: string | undefined; skip: number; limit: number }, TaskPage>;
  countTasks: Call<Choice, number>;
  /** Gives a path that serves the file once. */
  download: Call<{ format: DownloadFormat; latest: boolean }, string>;

  start: Call<RunChoice, null>;
  retry: Call<Choice, null>;
  dismiss: Call<Choice, null>;
  pause: Call<object, null>;
  /** Also goes on with an open run that no process is working on. */
  resume: Call<object, null>;
  cancel: Call<{ id: string }, null>;
  acceptFields: Call<object, null>;
}

export type CallName = keyof Calls;
