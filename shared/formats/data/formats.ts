// The formats in which an API may answer. Each reader is loaded when it is first used.
import { isUtf8 } from 'node:buffer';
import { Failure } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import { declaredEncoding } from '../../net/wire/charset.js';

export const FORMATS = ['json', 'ndjson', 'csv', 'xml'] as const;
export type Format = (typeof FORMATS)[number];
/** The formats that hold one record after another, and so can be read as streams. */
export type RowFormat = Extract<Format, 'ndjson' | 'csv'>;

/** How the name of a file in each format may end. */
export const EXTENSIONS: Record<Format, readonly string[]> = {
  json: ['json'],
  ndjson: ['ndjson', 'jsonl', 'json'],
  csv: ['csv', 'tsv'],
  xml: ['xml'],
};

export interface CsvOptions {
  delimiter?: string | undefined;
  /** Lines above the header. */
  skipRows?: number | undefined;
  /** Rows below the table, such as totals and notes. Empty rows do not count. */
  skipLastRows?: number | undefined;
  /** False if a quotation mark is a character like any other. */
  quotes?: boolean | undefined;
}

export interface FormatOptions {
  /** JSON if absent. */
  format?: Format | undefined;
  csv?: CsvOptions | undefined;
  /** Overrules what the response declares. */
  encoding?: string | undefined;
}

export const isRowFormat = (format: Format | undefined): format is RowFormat => format === 'csv' || format === 'ndjson';

/** JSON is UTF-8 whatever the content type claims, so there the label is believed only when the bytes are not. */
export function encodingOf(response: Pick<HttpResponse, 'headers' | 'body'>, options: FormatOptions): string {
  const isJson = options.format !== 'csv' && options.format !== 'xml';
  return options.encoding ?? (isJson && isUtf8(response.body) ? 'utf-8' : declaredEncoding(response));
}

export function misfit(encoding: string): Failure {
  return new Failure(
    'parse',
    `The body is not valid ${encoding}. Set the source's \`encoding\` to what the server sends, such as windows-1252.`,
  );
}
