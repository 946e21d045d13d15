import type { SourceRuntime } from '../worker/source-runtime.js';
import type { Run, WalkState } from './head.js';

/** What a fetcher or a keeper works for. */
export interface Job {
  runtime: SourceRuntime;
  run: Run;
  walk: WalkState;
}
