import type { Log, LogFields, LogLevel } from '../shared/ports/log.js';
import type { CommandContext } from './context.js';
import { oneLine } from './terminal-text.js';

/** A site that refuses every page would otherwise bury all else. `weir failed` has the whole list. */
const MOST_ALIKE = 10;
const ALIKE_WITHIN_MS = 60_000;

function sentence(
  level: LogLevel,
  message: string,
  { source, url, error, ...rest }: LogFields,
  isVerbose: boolean,
): string {
  const details = Object.entries(isVerbose ? rest : {}).flatMap(([name, value]) =>
    value === undefined ? [] : [` ${name}=${value}`],
  );
  const parts = [source, level === 'warn' ? undefined : level, message, url, error].filter(
    (part) => part !== undefined,
  );
  return oneLine(parts.join(': ') + details.join(''));
}

/** Warnings and errors on standard error. With `WEIR_DEBUG` set, it is everything. */
export function createLog({ flags, out }: CommandContext): Log {
  const isVerbose = Boolean(process.env.WEIR_DEBUG);
  const alike = new Map<string, number>();
  let since = performance.now();

  function countAlike(kind: string): number {
    if (performance.now() - since > ALIKE_WITHIN_MS) {
      since = performance.now();
      alike.clear();
    }
    const count = (alike.get(kind) ?? 0) + 1;
    alike.set(kind, count);
    return count;
  }

  return (level, message, fields = {}) => {
    if (!isVerbose && (level === 'debug' || level === 'info')) return;
    if (flags.json) return out.note(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
    const count = isVerbose ? 0 : countAlike(`${fields.source} ${message}`);
    if (count <= MOST_ALIKE) out.note(sentence(level, message, fields, isVerbose));
    else if (count === MOST_ALIKE + 1)
      out.note(sentence(level, `${message}: more of these are not shown`, { source: fields.source }, false));
  };
}
