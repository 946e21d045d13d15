// `weir load --aws`. The fetcher does the loading, since this machine may have neither the URL nor a route to the database.
import type { LoadResult } from '../../deliver/load/load.js';
import { invokeFunction } from '../../store/backends/aws/invoke.js';
import { locateFetcher } from '../workspace/deployed-stack.js';
import type { Workspace } from '../workspace/workspace.js';

/** Asks the fetcher for one turn of loading. */
export interface LoadEvent {
  load: { destination: string; sources: string[]; reload: boolean };
}

const crashed = (cause: string): string =>
  `The fetcher could not load (${cause}). If the destinations have changed since the last deploy, run \`weir deploy\`.`;

/** Gives each source's results in order. It asks for turn after turn, until none is left `stopped` or the signal aborts. */
export async function askFetcherToLoad(
  workspace: Workspace,
  { destination, sources, reload }: LoadEvent['load'],
  signal: AbortSignal | undefined,
): Promise<LoadResult[]> {
  const { account, fetcher } = await locateFetcher((await workspace.project()).outline);
  const nothing = { destination, rows: 0, expired: 0, warnings: [] };
  const results = sources.map((source): LoadResult => ({ ...nothing, source, status: 'stopped' }));
  const begun = new Set<string>();
  for (let left = sources; left.length > 0 && !signal?.aborted; ) {
    // Only a source's first transaction may empty its tables.
    const toEmpty = reload ? left.filter((source) => !begun.has(source)) : [];
    const load = { destination, sources: toEmpty.length > 0 ? toEmpty : left, reload: toEmpty.length > 0 };
    const reply = await invokeFunction(account, fetcher, { load } satisfies LoadEvent);
    const turn =
      'answer' in reply
        ? (reply.answer as LoadResult[])
        : load.sources.map(
            (source): LoadResult => ({ ...nothing, source, status: 'failed', error: crashed(reply.crash) }),
          );
    results.push(...turn);
    for (const { source, commit } of turn) if (commit !== undefined) begun.add(source);
    left = left.filter((source) => !turn.some((result) => result.source === source && result.status !== 'stopped'));
  }
  return results;
}
