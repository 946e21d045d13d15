import { type App, openApp } from '../shared/app/app.js';
import { UsageError } from '../shared/base/errors.js';
import type { Flags } from './command-line.js';
import { createOutput, type Output } from './print/output.js';

/** What every command's handler is given. */
export interface CommandContext {
  flags: Flags;
  out: Output;
  app: App;
}

export function refuseAws({ flags }: CommandContext, reason: string): void {
  if (flags.aws) throw new UsageError(`--aws does not apply here: ${reason}`);
}

/** Runs a command, then clears its progress lines and closes its store. */
export async function withContext<T>(flags: Flags, command: (context: CommandContext) => Promise<T>): Promise<T> {
  const app = openApp({ config: flags.config, dir: flags.dir, aws: flags.aws, orSavedCrawl: true });
  const out = createOutput(flags.json ?? false, flags.logFormat === 'json');
  try {
    return await command({ flags, out, app });
  } finally {
    out.live([]);
    app.close();
  }
}
