import { messageOf } from '../../base/errors.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import { type JsonValue, NestingError, parseJson } from '../../base/records/json.js';
import type { Lines, ParsedLines } from './lines.js';

/** One JSON value on each line that is not blank. */
export function parseNdjson({ text, line, isLast }: Lines): ParsedLines {
  const used = isLast ? text.length : text.lastIndexOf('\n') + 1;
  const lines = text.slice(0, used).split('\n');
  const rows: JsonValue[] = [];
  for (const [index, written] of lines.entries()) {
    // This also removes the byte order marks of files that were joined.
    const json = written.trim();
    try {
      if (json) rows.push(parseJson(json));
    } catch (error) {
      const place = `Line ${line + index}`;
      if (error instanceof NestingError) throw new Failure('fatal', `${place}: ${messageOf(error)}.`);
      const isAtEnd = isLast && index === lines.length - 1 && line + index > 1;
      const cause = isAtEnd ? 'The file may be cut short' : 'With `format: ndjson`, each line is one record';
      throw new Failure('parse', `${place} is not JSON. ${cause}. The line starts: ${excerpt(json)}`);
    }
  }
  return { rows, used };
}
