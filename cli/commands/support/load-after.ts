import { WeirError } from '../../../shared/base/errors.js';
import { commandLine } from '../../command-line.js';
import type { CommandContext } from '../../context.js';
import { EXIT } from '../../exit-codes.js';
import { noteLoads } from '../../print/load-text.js';

/** Brings a commit that this command has made to the source's destinations, and gives the exit code. */
export async function loadAfter(context: CommandContext, source: string): Promise<number> {
  const { app, flags, out } = context;
  const { destinations } = (await app.project()).outline;
  const taking = Object.values(destinations).filter(({ sources }) => sources.includes(source));
  if (taking.length === 0) return EXIT.complete;
  for (const { name } of taking.filter(({ type }) => flags.aws && type === 'duckdb'))
    out.note(`If ${name} holds the stack's rows, bring this change to it with ${commandLine(flags, 'load', name)}.`);
  try {
    return noteLoads(context, await app.load([], { sources: [source] }));
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    out.note(error.message);
    out.note(`The destinations do not have this change until you run ${commandLine(flags, 'load')}.`);
    return EXIT.partial;
  }
}
