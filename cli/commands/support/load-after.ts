import { UsageError } from '../../../shared/base/errors.js';
import { commandLine } from '../../command-line.js';
import type { CommandContext } from '../../context.js';
import { EXIT } from '../../exit-codes.js';
import { noteLoads } from '../../print/load-text.js';

/** Brings a commit that this command has made to the source's destinations, and gives the exit code. A stack loads its own. */
export async function loadAfter(context: CommandContext, source: string): Promise<number> {
  const { app, flags, out } = context;
  const destinations = Object.values((await app.project()).outline.destinations);
  if (flags.aws || !destinations.some(({ sources }) => sources.includes(source))) return EXIT.complete;
  try {
    return noteLoads(context, await app.load([], { sources: [source] }));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    out.note(error.message);
    out.note(`The destinations do not have this change until you run ${commandLine(flags, 'load')}.`);
    return EXIT.partial;
  }
}
