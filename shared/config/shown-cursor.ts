// A cursor can be a link that holds a credential. The commands that print cursors read no secrets, so a run stores a
// masked copy inside such a cursor.
import type { Redactor } from '../base/options/source-options.js';
import { REDACTED } from '../base/secrets/redactor.js';
import { literal } from '../base/secrets/spellings.js';
import { isMapping, mapStrings } from '../base/tree.js';

/** The cursor to store: with its masked copy as `shown`, if that differs. */
export function withShownCursor(cursor: unknown, redactor: Pick<Redactor, 'text' | 'data'>): unknown {
  if (!isMapping(cursor)) return cursor;
  const { shown: _outdated, ...own } = cursor;
  const shown = mapStrings(own, (text) => (/^https?:\/\//i.test(text) ? redactor.text(text) : redactor.data(text)));
  return JSON.stringify(shown) === JSON.stringify(own) ? own : { ...own, shown };
}

/** The cursor to print. Release 0.1.0 stored no masked copy, so there the credentials' `params` are masked by name. */
export function shownCursor(cursor: unknown, params: readonly string[]): unknown {
  if (isMapping(cursor) && cursor.shown !== undefined) return cursor.shown;
  if (params.length === 0) return cursor;
  const values = new RegExp(`([?&](?:${params.map(literal).join('|')})=)[^&#]+`, 'g');
  return mapStrings(cursor, (text) => text.replace(values, `$1${REDACTED}`));
}
