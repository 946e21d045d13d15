import { type App, adoptSelection, openApp, type Selection } from '../shared/app/app.js';
import { UsageError } from '../shared/base/errors.js';
import { LOG_LEVELS } from '../shared/base/log.js';
import type { Flags } from './command-line.js';
import { createOutput, type Output } from './print/output.js';

/** What every command's handler is given. */
export interface CommandContext {
  flags: Flags;
  out: Output;
  app: App;
  selection: Selection;
}

export function refuseAws({ flags }: CommandContext, reason: string): void {
  if (flags.aws) throw new UsageError(`--aws does not apply here: ${reason}`);
}

/** The flags were parsed before the env files were read, so this adds those that a file has set. */
function withEnvFlags(flags: Flags, { profile }: Selection): Flags {
  const logLevel = LOG_LEVELS.find((level) => level === process.env.WEIR_LOG_LEVEL);
  const isJson = process.env.WEIR_LOG_FORMAT === 'json';
  return { ...(logLevel && { logLevel }), ...(isJson && { logFormat: 'json' }), ...flags, profile };
}

/** Runs a command, then clears its progress lines and closes its store. */
export async function withContext<T>(given: Flags, command: (context: CommandContext) => Promise<T>): Promise<T> {
  const selection = await adoptSelection(given.config, { ...given, vars: given.var });
  const flags = withEnvFlags(given, selection);
  const app = openApp({ config: flags.config, dir: flags.dir, aws: flags.aws, selection, orSavedCrawl: true });
  const out = createOutput(flags.json ?? false, flags.logFormat === 'json');
  try {
    return await command({ flags, out, app, selection });
  } finally {
    out.live([]);
    app.close();
  }
}
