import { NoCursorToBackfill, UsageError } from '../../base/errors.js';
import type { SourceType } from '../../sources/registry.js';
import { featuresOf } from '../../sources/registry.js';
import type { RunRequest } from '../state/head.js';

export interface WalkOptions extends Pick<RunRequest, 'id' | 'rekey' | 'allowErased' | 'accept' | 'allowDeletes'> {
  full?: boolean | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

/** The request for a run that a program or an event asks for. */
export function walkRequest(source: { name: string; type: SourceType }, options: WalkOptions): RunRequest {
  const { id, rekey, allowErased, accept, allowDeletes, full, from, to } = options;
  if (from === undefined && to === undefined)
    return { kind: full ? 'full' : 'run', id, rekey, allowErased, accept, allowDeletes };
  if (full) throw new UsageError('`full` does not go with `from` or `to`.');
  if (from?.trim() === '' || to?.trim() === '') throw new UsageError('`from` and `to` may be left out, but not empty.');
  if (!featuresOf(source.type).backfills) throw new NoCursorToBackfill(source.name);
  return { kind: 'backfill', range: { from, to }, id, rekey, allowErased, allowDeletes };
}
