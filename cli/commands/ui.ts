import { once } from 'node:events';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { LOOPBACK, listen, PortTaken } from '../listen.js';
import { readStatuses } from '../source-statuses.js';
import { NO_DETAIL, readDetail } from '../ui/read-detail.js';
import { createRetries } from '../ui/retries.js';
import { uiServer } from '../ui/server.js';
import { stopOnSignals } from '../work/signals.js';

const USUAL_PORT = 9347;
/** On AWS each look is billed, and a batch is ten times as long. */
const PACE = { embedded: { pollMs: 1_000, smoothMs: 10_000 }, aws: { pollMs: 10_000, smoothMs: 100_000 } };

export default async function ui(
  context: CommandContext,
  options: { sources: string[]; port?: number },
): Promise<number | undefined> {
  const { flags, out } = context;
  const { outline } = await context.project();
  const sources = await chooseStoredSources(context, options.sources);
  // So that a stack that cannot be reached is an error here, and not in the browser.
  await context.existingStore();
  const retries = createRetries(flags);
  const server = uiServer({
    sources,
    overview: async () => ({
      project: outline.name,
      place: flags.aws ? `AWS, stage ${outline.aws.stage}` : 'this machine',
      ...PACE[flags.aws ? 'aws' : 'embedded'],
      sources: (await readStatuses(context, sources)).map((each) => ({ ...each, retry: retries.stateOf(each.source) })),
    }),
    async detail(source) {
      const store = await context.existingStore();
      return store ? readDetail(store, source) : NO_DETAIL;
    },
    retry: retries.start,
  });
  const stop = stopOnSignals(out, false);
  const { url, close } = await listen(server, LOOPBACK, options.port ?? USUAL_PORT, '--port').catch(
    (error: unknown) => {
      if (options.port !== undefined || !(error instanceof PortTaken)) throw error;
      return listen(server, LOOPBACK, 0, '--port');
    },
  );
  await out.result({ url: `${url}/` }, `Open ${url}/ (Ctrl-C stops it)`);
  if (!stop.signal.aborted) await once(stop.signal, 'abort');
  close();
  await retries.stop();
  return stop.exitCode;
}
