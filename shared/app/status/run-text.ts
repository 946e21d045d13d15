// Sentences that say why a run is not complete, and what it left out.

import { counted, formatCount } from '../../base/display.js';
import { MAX_LINKS_A_PAGE, MAX_URL_LENGTH } from '../../base/url-limits.js';
import { taskReasons } from '../../engine/state/reasons.js';
import type { RunSummary } from '../../engine/state/summary.js';

/** As `reasons`, with each doubt under its kind, which names its entry in the runbook. */
export function reasonLines({ stoppedBy, failures, waiting, doubts }: RunSummary): string[] {
  return [
    ...(stoppedBy ? [stoppedBy.message] : []),
    ...taskReasons({ failed: failures, waiting }),
    ...doubts.flatMap(({ kind, message, remedy }) => [`In doubt (${kind}): ${message}`, remedy]),
  ];
}

/** What a run left out because of a limit or robots.txt, which even a complete run may have done. */
export function leftOut({ counts, successes }: RunSummary): string[] {
  const { cutOff = 0, longLinks = 0, excessLinks = 0, robots = 0 } = counts;
  const limits = "follow.maxDepth, follow.maxPages or the manual's limits on traps";
  return [
    ...(cutOff > 0 ? [`Left out ${counted(cutOff, 'link')} beyond ${limits}; such a run deletes no key.`] : []),
    ...(longLinks > 0
      ? [`${counted(longLinks, 'link')} passed the limit of ${formatCount(MAX_URL_LENGTH)} characters.`]
      : []),
    ...(excessLinks > 0
      ? [`${counted(excessLinks, 'link')} passed the limit of ${formatCount(MAX_LINKS_A_PAGE)} on a page.`]
      : []),
    ...(robots > 0 && robots === successes ? ['robots.txt bans every page that this run asked for.'] : []),
  ];
}
