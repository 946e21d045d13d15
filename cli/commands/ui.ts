import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { createLog } from '../print/log.js';
import { handledBy } from './support/declare.js';
import { portNumber } from './support/flag-values.js';
import { LOOPBACK, listen, PortTaken } from './support/listen.js';
import { stopOnSignals } from './support/signals.js';

const USUAL_PORT = 9347;

async function ui(context: CommandContext, options: { sources: string[]; port?: number }): Promise<number | undefined> {
  const { flags, out, app } = context;
  const named = options.sources.length > 0 ? await app.storedSources(options.sources) : [];
  await app.project();
  // Opening the store now reports an unreachable stack in the terminal, and not later in the browser.
  const probe = app.fork();
  await probe.hasStore().finally(probe.close);
  const { createPageServer } = await import('../ui/serve-page.js');
  const { server, token, runUntil } = createPageServer(app, { flags, named, log: createLog(context) });
  const stop = stopOnSignals(out, false);
  const { url, close } = await listen(server, LOOPBACK, options.port ?? USUAL_PORT, '--port').catch(
    (error: unknown) => {
      if (options.port !== undefined || !(error instanceof PortTaken)) throw error;
      return listen(server, LOOPBACK, 0, '--port');
    },
  );
  const address = `${url}/#token=${token}`;
  await out.result(
    { url: address },
    `Open ${address}\nWhoever has this address can read and change the store. Ctrl-C stops it.`,
  );
  if (stop.signal.aborted) close();
  stop.signal.addEventListener('abort', close);
  await runUntil(stop.signal);
  return stop.exitCode;
}

export function declareUi(program: Command): void {
  program
    .command('ui')
    .description('watch and steer sources, and browse their rows, in a browser')
    .argument('[sources...]', 'by default, all')
    .option('--port <port>', 'on 127.0.0.1 (default: 9347, or a free one)', portNumber)
    .action(handledBy(ui));
}
