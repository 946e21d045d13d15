import type { LogLevel } from '../shared/base/log.js';

/** The flags that every command takes. */
export interface Flags {
  aws?: boolean;
  json?: boolean;
  config?: string;
  dir?: string;
  logLevel?: LogLevel;
  logFormat?: 'text' | 'json';
}

/** The flags that lead another command to the same config and store. */
export function placeFlags({ aws, config, dir }: Flags): string[] {
  return [...(aws ? ['--aws'] : []), ...(config ? ['--config', config] : []), ...(dir ? ['--dir', dir] : [])];
}

const quoted = (word: string): string => (/^[\w./:=+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A command to suggest, in backquotes, that works when it is pasted. */
export function commandLine(flags: Flags, ...words: string[]): string {
  return `\`${['weir', ...words, ...placeFlags(flags)].map(quoted).join(' ')}\``;
}
