import { once } from 'node:events';
import type { Command } from 'commander';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';
import { portNumber } from './support/flag-values.js';
import { LOOPBACK, listen, PortTaken } from './support/listen.js';
import { stopOnSignals } from './support/signals.js';

const USUAL_PORT = 9347;
/** On AWS each look is billed, and a batch is ten times as long. */
const PACE = { embedded: { pollMs: 1_000, smoothMs: 10_000 }, aws: { pollMs: 10_000, smoothMs: 100_000 } };

async function ui(context: CommandContext, options: { sources: string[]; port?: number }): Promise<number | undefined> {
  const { flags, out, app } = context;
  const { outline } = await app.project();
  const sources = await app.storedSources(options.sources);
  // Opening the store now reports an unreachable stack in the terminal, and not later in the browser.
  await app.hasStore();
  const [{ createRetries }, { uiServer }] = await Promise.all([import('../ui/retries.js'), import('../ui/server.js')]);
  const retries = createRetries(flags);
  const server = uiServer({
    sources,
    overview: async () => ({
      project: outline.name,
      place: flags.aws ? `AWS, stage ${outline.aws.stage}` : 'this machine',
      ...PACE[flags.aws ? 'aws' : 'embedded'],
      sources: (await app.status(sources, (...words) => commandLine(flags, ...words))).map((each) => ({
        ...each,
        retry: retries.stateOf(each.source),
      })),
    }),
    detail: app.detail,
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

export function declareUi(program: Command): void {
  program
    .command('ui')
    .description('show status, runs, failures and rows in a browser')
    .argument('[sources...]', 'by default, all')
    .option('--port <port>', 'on 127.0.0.1 (default: 9347, or a free one)', portNumber)
    .action(handledBy(ui));
}
