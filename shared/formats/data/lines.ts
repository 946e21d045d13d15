// What `rows.ts` gives the parser of a format, and what it gets back.
import type { JsonValue } from '../../base/records/json.js';
import type { CsvLayout } from './csv-cells.js';

export interface Lines {
  /** It starts with a row. Unless it is the last of the file, it may end within one. */
  text: string;
  /** The number of its first line. */
  line: number;
  isLast: boolean;
  /** The response cannot show that the file came whole. */
  mayBeCut: boolean;
}

export interface ParsedLines {
  rows: JsonValue[];
  /** How many characters were read, up to a line's end. The others come again, at the start of the next text. */
  used: number;
  layout?: CsvLayout | undefined;
}

export function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}
