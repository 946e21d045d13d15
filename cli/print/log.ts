import { LOG_LEVELS, type Log, type LogFields, type LogLevel } from '../../shared/base/log.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import type { CommandContext } from '../context.js';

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

/** On standard error: warnings and errors, unless `--log-level` or `WEIR_DEBUG` asks for more. */
export function createLog({ flags, out }: CommandContext): Log {
  const least = LOG_LEVELS.indexOf(flags.logLevel ?? (process.env.WEIR_DEBUG ? 'debug' : 'warn'));
  const isVerbose = least < LOG_LEVELS.indexOf('warn');
  const isJson = flags.logFormat ? flags.logFormat === 'json' : flags.json;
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
    if (LOG_LEVELS.indexOf(level) < least) return;
    if (isJson) return out.entry(level, message, fields);
    const count = isVerbose ? 0 : countAlike(`${fields.source} ${message}`);
    if (count <= MOST_ALIKE) out.note(sentence(level, message, fields, isVerbose));
    else if (count === MOST_ALIKE + 1)
      out.note(sentence(level, `${message}: more of these are not shown`, { source: fields.source }, false));
  };
}
