import { counted, formatTime } from '../../shared/base/display.js';
import { shortName } from '../../shared/config/load.js';
import { nextFires } from '../../shared/config/schedule.js';
import type { SourceConfig } from '../../shared/sources/registry.js';
import { createSource } from '../../shared/sources/registry.js';
import type { CommandContext } from '../context.js';

const TIMES_SHOWN = 3;

/** ISO 8601 in the schedule's own zone, where "0 2 * * *" reads as two o'clock. */
function localTime(time: number, timeZone: string): string {
  if (timeZone === 'UTC') return formatTime(time);
  // Swedish dates are ISO dates.
  const local = new Date(time).toLocaleString('sv', { timeZone, timeZoneName: 'longOffset' });
  return local.replace(' ', 'T').replace(/ GMT$/, 'Z').replace(' GMT', '').replace('\u2212', '-');
}

function describe({ name, type, timeZone }: SourceConfig, times: readonly number[]): string {
  const next = times.map((time) => localTime(time, timeZone)).join(', ');
  return `${name} (${type}): ${next ? `next runs at ${next}` : 'no schedule'}`;
}

export default async function check(context: CommandContext): Promise<void> {
  const project = await context.project({ needsSecrets: true });
  const sources = Object.values((await project.resolve()).sources);
  await Promise.all(sources.map(createSource));
  context.out.note(`${shortName(project.file, process.cwd())} is valid, with ${counted(sources.length, 'source')}.`);
  for (const source of sources) {
    const { name, type, schedule, timeZone } = source;
    const times = schedule ? nextFires(schedule, timeZone, Date.now(), TIMES_SHOWN) : [];
    await context.out.result(
      { source: name, type, timeZone, nextRuns: times.map(formatTime) },
      describe(source, times),
    );
  }
}
