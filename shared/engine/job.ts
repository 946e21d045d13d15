import type { Run, WalkState } from './rows/head.js';
import type { SourceRuntime } from './source-runtime.js';

/** What a fetcher or a keeper works for. */
export interface Job {
  runtime: SourceRuntime;
  run: Run;
  walk: WalkState;
}
