// A list of ids as people keep one: a line each, with blank lines and # comments, or a spreadsheet's export with an `id`
// column.
import { Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { counted } from '../../base/display.js';
import { messageOf, UsageError } from '../../base/errors.js';
import { oneLine } from '../../base/terminal-text.js';
import { MAX_LINE_CHARS } from '../../config/saved-text.js';
import type { ListReader } from './checked-urls.js';
import { linesIn, type Pass } from './url-list.js';
import { DELIMITERS, type Entry } from './url-table.js';

const MOST_SHOWN = 10;
/** A title or two may stand above the headings. */
const HEADING_WITHIN_LINES = 10;

/** As in the config. A spreadsheet's `1.2E+17` or `1,234` is refused, since it may have lost digits or be two ids. */
const ID = /^\d{1,30}$/;
const HEADING = /^\s*"?\s*ids?\s*"?\s*$/i;

function findHeading(blocks: Pass<string>): { line: number; delimiter: string } | undefined {
  let line = 0;
  for (const text of linesIn(blocks())) {
    if (++line > HEADING_WITHIN_LINES || ID.test(text.trim())) break;
    const delimiter = DELIMITERS.find((each) => text.includes(each)) ?? '\t';
    if (text.split(delimiter).some((cell) => HEADING.test(cell))) return { line, delimiter };
  }
  return undefined;
}

async function visitIds(blocks: Pass<string>, name: string, visit: (entry: Entry) => void): Promise<void> {
  const heading = findHeading(blocks);
  if (heading === undefined) {
    let count = 0;
    for (const line of linesIn(blocks())) {
      const number = ++count;
      const text = line.replace(/(^|\s)#(?!\d).*/s, '').trim();
      if (text !== '') visit({ text: text.replace(/^"(\d+)"$/, '$1'), place: () => `${name}:${number}` });
    }
    return;
  }

  const { line, delimiter } = heading;
  const lenient = { relax_quotes: true, relax_column_count: true, max_record_size: MAX_LINE_CHARS };
  const rows = Readable.from(blocks()).pipe(parse({ ...lenient, delimiter, from_line: line, info: true }));
  let column: number | undefined;
  try {
    for await (const { record, info } of rows as AsyncIterable<{ record: string[]; info: { lines: number } }>) {
      const text = column === undefined ? '' : (record[column] ?? '').trim();
      column ??= record.findIndex((cell) => HEADING.test(cell));
      if (text !== '') visit({ text, place: () => `${name}:${info.lines}` });
    }
  } catch (error) {
    throw new UsageError(`Nothing was added. ${name} cannot be read as a table: ${oneLine(messageOf(error))}`);
  }
}

export const ID_LISTS: ListReader = {
  visit: visitIds,
  checker(onId) {
    const shown: string[] = [];
    let bad = 0;
    return {
      check({ text, place }) {
        if (ID.test(text)) onId(String(BigInt(text)));
        else if (++bad <= MOST_SHOWN) shown.push(`\n  ${place()}: ${oneLine(text.slice(0, 100)) || '(empty)'}`);
      },
      end() {
        if (bad === 0) return;
        const more = bad > MOST_SHOWN ? `\n  and ${counted(bad - MOST_SHOWN, 'other')}` : '';
        throw new UsageError(
          `Nothing was added. A table needs a column headed "id". Expected one id, which is a whole number, at:${shown.join('')}${more}`,
        );
      },
    };
  },
};
