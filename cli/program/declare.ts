// What declaring a command takes.
import { type Command, InvalidArgumentError } from 'commander';
import type { Flags } from '../command-line.js';
import type { CommandContext } from '../context.js';

/** Takes the command's flags and arguments by name, and gives the exit code, or nothing for 0. */
type Handler = (context: CommandContext, options: never) => Promise<unknown>;

export const runs = (load: () => Promise<{ default: Handler }>) =>
  async function action(this: Command): Promise<void> {
    const [{ withContext }, { default: handler }] = await Promise.all([import('../context.js'), load()]);
    const named = this.registeredArguments.map((argument, index) => [argument.name(), this.processedArgs[index]]);
    const options = { ...this.opts<object>(), ...Object.fromEntries(named) } as never;
    const code = await withContext(this.optsWithGlobals<Flags>(), (context) => handler(context, options));
    if (typeof code === 'number') process.exitCode = code;
  };

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (!/^\d{1,15}$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
    return Number(text);
  };

/** An unset shell variable gives an empty value, which must not pass for the default. */
export function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

/** The sign is required, since 0.5 could mean a half or a two-hundredth. */
export function percent(text: string): number {
  if (!/^[1-9]\d?%$/.test(text)) throw new InvalidArgumentError('Expected a whole percentage from 1% to 99%.');
  return Number.parseInt(text, 10);
}
