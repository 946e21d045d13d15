import Papa from 'papaparse';

export interface Dialect {
  delimiter: string;
  /** A line feed also stands for a carriage return and a line feed, so a file may mix the two. */
  newline: '\n' | '\r';
  quotes: boolean;
}

export interface CsvLayout extends Dialect {
  /** The header's cells, without the space around them. */
  headings: string[];
  /** A space follows each delimiter in the header, so one at the start of a cell is no part of it. */
  isPadded: boolean;
}

export interface CsvRow {
  cells: string[];
  /** Its offsets in the text. The end is past its line's end. */
  start: number;
  end: number;
  /** A quoted cell is still `open` where the text ends, or holds a `stray` quotation mark. */
  quote?: 'open' | 'stray' | undefined;
}

export const isFilled = (cell: string): boolean => cell.trim() !== '';

/** The rows that have something in them, up to `most`, or to the first one with a faulty quotation mark. */
export function splitRows(text: string, { delimiter, newline, quotes }: Dialect, most = Infinity): CsvRow[] {
  const rows: CsvRow[] = [];
  let start = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    newline,
    // Papa's fast mode is the one that takes no notice of quotation marks.
    fastMode: quotes ? undefined : true,
    step({ data: cells, errors: [error], meta: { cursor: end } }, parser) {
      const last = cells.at(-1);
      if (last?.endsWith('\r') && text.endsWith('\r\n', end))
        cells[cells.length - 1] = last.slice(0, last.endsWith('\r\r') ? -2 : -1);
      const quote = error && (error.code === 'MissingQuotes' ? 'open' : 'stray');
      if (quote || cells.some(isFilled)) rows.push({ cells, start, end, quote });
      start = end;
      if (quote || rows.length >= most) parser.abort();
    },
  });
  return rows;
}
