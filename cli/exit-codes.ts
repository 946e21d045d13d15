import type { RunSummary } from '../shared/app/app.js';

export const EXIT = { complete: 0, error: 1, usage: 2, partial: 3, SIGINT: 130, SIGTERM: 143 } as const;

export function exitCodeOf(summaries: readonly RunSummary[]): number {
  if (summaries.some(({ status }) => status === 'refused')) return EXIT.usage;
  return summaries.every(({ status }) => status === 'complete') ? EXIT.complete : EXIT.partial;
}
