import type { Run, StartedPhase, WalkState } from '../state/head.js';
import type { SourceRuntime } from './source-runtime.js';

/** The source, run and walk that a fetcher or a keeper is working on. `P` narrows the run's phase. */
export interface Job<P extends StartedPhase = StartedPhase> {
  runtime: SourceRuntime;
  run: Run<P>;
  walk: WalkState;
}
