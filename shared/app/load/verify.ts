import { UsageError } from '../../base/errors.js';
import { destinationsOf } from '../../config/destinations.js';
import { type TableVerdict, UNCHECKED, verifyTables } from '../../deliver/verify/verify-tables.js';
import type { Workspace } from '../workspace/workspace.js';
import { settingsOf } from './load.js';

/** Compares a source's tables with its shards, from this machine, in each destination that takes the source. */
export async function* verifyDestinations(workspace: Workspace, source: string): AsyncIterable<TableVerdict> {
  const project = await workspace.project();
  for (const name of destinationsOf(project.outline.destinations, source, workspace.aws)) {
    try {
      const config = await project.resolve([], [name]);
      const [store, settings] = [await workspace.store(), await settingsOf(workspace, config)];
      for (const destination of Object.values(config.destinations))
        yield await verifyTables(store, destination, source, settings);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      yield { source, destination: name, ...UNCHECKED, messages: [error.message] };
    }
  }
}
