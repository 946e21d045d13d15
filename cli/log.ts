import type { Log } from '../shared/ports/log.js';
import type { CommandContext } from './context.js';
import { oneLine } from './terminal-text.js';

/** Warnings and errors, and with `WEIR_DEBUG` set everything, on standard error. */
export function createLog({ flags, out }: CommandContext): Log {
  const isVerbose = Boolean(process.env.WEIR_DEBUG);
  return (level, message, fields = {}) => {
    if (!isVerbose && (level === 'debug' || level === 'info')) return;
    if (flags.json) return out.note(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
    const { source, ...rest } = fields;
    const details = Object.entries(rest).flatMap(([name, value]) => (value === undefined ? [] : [` ${name}=${value}`]));
    out.note(oneLine(`${source ? `${source}: ` : ''}${level}: ${message}${details.join('')}`));
  };
}
