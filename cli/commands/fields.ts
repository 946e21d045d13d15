import { formatShare } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import { acceptFill, readFill, rounded } from '../../shared/engine/state/vitals/fill-history.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

interface FieldLine {
  field: string;
  fill: number;
  usualFill: number;
  emptiedSinceRun: string | null;
}

export default async function fields(
  context: CommandContext,
  { sources, accept }: { sources: string[]; accept?: boolean },
): Promise<void> {
  if (accept) {
    if (sources.length === 0) throw new UsageError('Name the source whose emptied fields you accept.');
    const store = await context.existingStore();
    for (const source of await chooseStoredSources(context, sources)) if (store) await acceptFill(store, source);
  }
  return printListing<FieldLine>(context, sources, {
    async *read(store, source) {
      for (const { field, latest, usual, emptiedIn = null } of await readFill(store, source))
        yield { field, fill: rounded(latest), usualFill: rounded(usual), emptiedSinceRun: emptiedIn };
    },
    columns: {
      FIELD: ({ field }) => field,
      FILLED: ({ fill }) => formatShare(fill),
      USUALLY: ({ usualFill }) => formatShare(usualFill),
      'EMPTIED SINCE': ({ emptiedSinceRun }) => emptiedSinceRun ?? '',
    },
    empty: 'No run has given records yet.',
  });
}
