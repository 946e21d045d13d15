import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { statusLines, verdictLine } from '../print/status-text.js';
import { readStatuses } from '../source-statuses.js';

export default async function status(
  context: CommandContext,
  { sources, check }: { sources: string[]; check?: boolean },
): Promise<number> {
  const { flags, out } = context;
  const statuses = await readStatuses(context, await chooseStoredSources(context, sources));
  if (flags.json) await out.lines(statuses.map((each) => JSON.stringify(each)));
  else {
    // The unhealthy come last, where a terminal leaves them in sight.
    const blocks = statuses.toSorted((a, b) => Number(b.healthy) - Number(a.healthy)).map(statusLines);
    await out.lines(
      [...blocks, ...(statuses.length > 1 ? [[verdictLine(statuses)]] : [])]
        .flatMap((block) => ['', ...block])
        .slice(1),
    );
  }
  return check && statuses.some(({ healthy }) => !healthy) ? EXIT.partial : EXIT.complete;
}
