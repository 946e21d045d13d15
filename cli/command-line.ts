import type { LogLevel } from '../shared/base/log.js';

/** The flags that every command takes. */
export interface Flags {
  aws?: boolean;
  json?: boolean;
  config?: string;
  dir?: string;
  profile?: string | undefined;
  var?: Record<string, string>;
  envFile?: string[];
  logLevel?: LogLevel;
  logFormat?: 'text' | 'json';
}

/** The flags that lead another command to the same config and store. */
export function placeFlags({ aws, config, dir, profile, var: vars = {}, envFile = [] }: Flags): string[] {
  return [
    ...(aws ? ['--aws'] : []),
    ...Object.entries({ config, dir, profile }).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : [])),
    ...Object.entries(vars).flatMap(([name, value]) => ['--var', `${name}=${value}`]),
    ...envFile.flatMap((path) => ['--env-file', path]),
  ];
}

const quoted = (word: string): string => (/^[\w./:=+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A command to suggest, in backquotes, that works when it is pasted. */
export function commandLine(flags: Flags, ...words: string[]): string {
  return `\`${['weir', ...words, ...placeFlags(flags)].map(quoted).join(' ')}\``;
}
