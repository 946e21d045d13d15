import type { LoadResult } from '../../shared/app/app.js';
import { counted } from '../../shared/base/display.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';

export function describeLoad({ destination, source, status, rows, commit, error }: LoadResult): string {
  const loaded = `loaded ${counted(rows, 'row')}, up to commit ${commit}`;
  const outcomes = {
    loaded: rows > 0 ? loaded : 'up to date',
    stopped: rows > 0 ? `${loaded}, and stopped` : 'stopped',
    refused: `refused: ${error}`,
    failed: `failed: ${error}`,
  };
  return `${source} -> ${destination}: ${outcomes[status]}`;
}

/** The notes that go under a result's own line. */
export function loadNotes({ flags }: CommandContext, { destination, status, expired, warnings }: LoadResult): string[] {
  const notes = [...warnings];
  if (expired > 0) notes.push(`Retention had dropped ${counted(expired, 'row')} that ${destination} never got.`);
  if (status === 'failed' || status === 'stopped')
    notes.push(`The rows are kept. Catch up with ${commandLine(flags, 'load', destination)}.`);
  return notes.map((note) => `  ${note}`);
}

export function loadExitCode(results: readonly LoadResult[]): number {
  return results.every(({ status, expired }) => status === 'loaded' && expired === 0) ? EXIT.complete : EXIT.partial;
}

/** For a command whose results are something else, so that these go to standard error. */
export function noteLoads(context: CommandContext, results: readonly LoadResult[]): number {
  for (const result of results)
    for (const line of [describeLoad(result), ...loadNotes(context, result)]) context.out.note(line);
  return loadExitCode(results);
}
