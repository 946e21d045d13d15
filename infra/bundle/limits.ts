import { UsageError } from '../../shared/base/errors.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { MINUTE_MS } from '../constructs/schedule-expressions.js';

/** Lambda's longest timeout. The keeper may need minutes to close a large run, and only the time used is billed. */
export const FETCHER_TIMEOUT_MS = 15 * MINUTE_MS;

/** Leaves a fetcher time for the rest of its batch, and to keep what it has fetched. */
const MAX_SOURCE_TIMEOUT_MS = 10 * MINUTE_MS;

/** Refuses what works on a laptop and cannot on AWS. */
export function refuseBeyondLimits(file: string, outline: ConfigOutline): void {
  const problems: string[] = [];
  for (const { name, schedule, timeZone, timeout } of Object.values(outline.sources)) {
    if (schedule?.kind === 'every' && schedule.ms % MINUTE_MS !== 0) {
      problems.push(`sources.${name}.schedule must be a whole number of minutes, which is all that EventBridge counts`);
    }
    // Later versions of Node take an offset for a zone, and EventBridge does not.
    if (schedule?.kind === 'cron' && /^[+-]/.test(timeZone)) {
      problems.push(`sources.${name}.timeZone must be a name such as Europe/Paris, since EventBridge takes no offset`);
    }
    if (timeout > MAX_SOURCE_TIMEOUT_MS) {
      problems.push(`sources.${name}.timeout must be 10m or less, since Lambda stops a function after 15m`);
    }
  }
  if (problems.length > 0) throw new UsageError(problems.map((problem) => `${file}: ${problem}.`).join('\n'));
}
