import { formatDuration, formatTime } from '../../shared/base/display.js';
import { listRuns } from '../../shared/engine/state/run-history.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

export default function runs(
  context: CommandContext,
  { sources, limit }: { sources: string[]; limit?: number },
): Promise<void> {
  return printListing(context, sources, {
    read: (store, source) => listRuns(store, source, { limit }),
    columns: {
      ID: (run) => run.id,
      KIND: (run) => run.kind,
      STATUS: (run) => (run.status === 'open' && run.paused ? 'paused' : run.status),
      START: (run) => formatTime(run.start),
      TOOK: (run) => formatDuration((run.status === 'open' ? Date.now() : Date.parse(run.end)) - Date.parse(run.start)),
      REQUESTS: (run) => run.requests,
      FAILED: (run) => (run.status === 'open' ? run.failed : run.failures),
      ROWS: (run) => (run.status === 'open' ? '-' : run.rows),
      WHY: (run) => (run.status === 'open' ? '' : run.reasons.join(' ')),
    },
    empty: 'There has been no run yet.',
  });
}
