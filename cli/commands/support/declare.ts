// What the commands' declarations share.
import type { Command } from 'commander';
import type { Flags } from '../../command-line.js';
import { type CommandContext, withContext } from '../../context.js';

export const WAIT_HELP = 'also wait for the tasks in a delay tier';
export const LATEST_HELP = "only each live key's newest row";

/** Takes the command's flags and arguments by name, and gives the exit code, or nothing for 0. */
type Handler = (context: CommandContext, options: never) => Promise<unknown>;

/** Makes a handler into an action for commander. */
export const handledBy = (handler: Handler) =>
  async function action(this: Command): Promise<void> {
    const named = this.registeredArguments.map((argument, index) => [argument.name(), this.processedArgs[index]]);
    const options = { ...this.opts<object>(), ...Object.fromEntries(named) } as never;
    const code = await withContext(this.optsWithGlobals<Flags>(), (context) => handler(context, options));
    if (typeof code === 'number') process.exitCode = code;
  };
