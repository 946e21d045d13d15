// What the server tells the page, beside each source's status. Unlike `--json`, this may change with any release.

import type { SourceStatus } from '../../shared/app/status/report.js';

export interface RetryState {
  working: boolean;
  /** How the last one from this page ended. */
  outcome?: string | undefined;
}

export interface Overview {
  project: string;
  place: string;
  pollMs: number;
  /** Progress comes a batch at a time, so a live rate is taken over this long. */
  smoothMs: number;
  sources: (SourceStatus & { retry: RetryState })[];
}
