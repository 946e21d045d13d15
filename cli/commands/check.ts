import type { Command } from 'commander';
import type { CheckedSource } from '../../shared/app/workspace/check.js';
import { counted, formatTime } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

/** ISO 8601 in the schedule's own zone, where "0 2 * * *" reads as two o'clock. */
function localTime(time: number, timeZone: string): string {
  if (timeZone === 'UTC') return formatTime(time);
  // Swedish dates are ISO dates.
  const local = new Date(time).toLocaleString('sv', { timeZone, timeZoneName: 'longOffset' });
  return local.replace(' ', 'T').replace(/ GMT$/, 'Z').replace(' GMT', '').replace('\u2212', '-');
}

function describe({ name, type, timeZone, nextRuns }: CheckedSource): string {
  const next = nextRuns.map((time) => localTime(time, timeZone)).join(', ');
  return `${name} (${type}): ${next ? `next runs at ${next}` : 'no schedule'}`;
}

async function check({ app, out }: CommandContext): Promise<void> {
  const { file, sources, notes } = await app.check();
  out.note(`${file} is valid, with ${counted(sources.length, 'source')}.`);
  for (const note of notes) out.note(note);
  for (const source of sources) {
    const { name, type, timeZone, nextRuns } = source;
    await out.result({ source: name, type, timeZone, nextRuns: nextRuns.map(formatTime) }, describe(source));
  }
}

export function declareCheck(program: Command): void {
  program
    .command('check')
    .description('check the config and its secrets, and print its next run times')
    .action(handledBy(check));
}
