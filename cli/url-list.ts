// A list of URLs as people keep one: a line each, with blank lines and # comments, or a spreadsheet's export.
import { parse } from 'csv-parse/sync';
import { messageOf, UsageError } from '../shared/errors.js';
import { counted } from '../shared/format.js';
import { fitsUrlLimit, URL_LIMIT } from '../shared/http/url-length.js';
import { isHttpUrl } from '../shared/options/values.js';
import { oneLine } from './print/terminal-text.js';

const MOST_SHOWN = 10;

/** A title or two may stand above the headings. */
const HEADING_WITHIN_LINES = 10;

const URL_HEADING = /^"?\s*(?:urls?|links?|address|loc|href)\s*"?$/i;

export interface Entry {
  text: string;
  /** For an error: `urls.txt:3`. */
  place: () => string;
}

interface Headings {
  line: number;
  delimiter: string;
  column: number;
  columns: number;
}

function findHeadings(lines: readonly string[]): Headings | undefined {
  for (const [index, line] of lines.slice(0, HEADING_WITHIN_LINES).entries()) {
    if (line.includes('://')) return undefined;
    const delimiter = /[\t;,|]/.exec(line)?.[0] ?? ',';
    const cells = line.split(delimiter);
    const column = cells.findIndex((cell) => URL_HEADING.test(cell.trim()));
    if (column >= 0) return { line: index + 1, delimiter, column, columns: cells.length };
  }
  return undefined;
}

function fromTable(lines: readonly string[], name: string, { line, delimiter, column, columns }: Headings): Entry[] {
  const entries: Entry[] = [];
  try {
    parse([...new Array(line).fill(''), ...lines.slice(line)].join('\n'), {
      delimiter,
      relax_quotes: true,
      relax_column_count: true,
      on_record(cells: string[], { lines: at }) {
        const place = (): string => `${name}:${at}`;
        const isBlank = cells.every((cell) => cell.trim() === '') || cells[0]?.startsWith('#');
        if (cells.slice(columns).some(Boolean) && !isBlank)
          throw new Error(`line ${at} has more cells than headings; put a URL that has "${delimiter}" in quotes`);
        if (!isBlank) entries.push({ text: cells[column]?.trim() ?? '', place });
        return null;
      },
    });
  } catch (error) {
    throw new UsageError(`${name}: ${messageOf(error)}`);
  }
  return entries;
}

function fromLines(lines: readonly string[], name: string, skipped: number): Entry[] {
  const entries = lines.flatMap((line, index) => {
    const text = line.replace(/(^|\s)#(\s.*|$)|^\s*#.*/, '').trim();
    return index < skipped || /^[,;"]*$/.test(text) ? [] : [{ text, place: () => `${name}:${index + 1}` }];
  });
  // A URL may end in a comma, but if all do, those are a spreadsheet's empty columns.
  const hasEmptyColumns = entries.every(({ text }) => text.endsWith(',') || text.endsWith(';'));
  for (const entry of entries) {
    const cell = hasEmptyColumns ? entry.text.replace(/(?<![,;])[,;]+$/, '') : entry.text;
    entry.text = /^(".*"|'.*'|<.*>)$/.test(cell) ? cell.slice(1, -1).replaceAll('""', '"').trim() : cell;
  }
  return entries;
}

export function listEntries(text: string, name: string): Entry[] {
  const lines = text.replace(/[\u200b\u2060]/g, '').split('\n');
  const headings = findHeadings(lines);
  return headings && headings.columns > 1
    ? fromTable(lines, name, headings)
    : fromLines(lines, name, headings?.line ?? 0);
}

/** The distinct URLs, or an error that names the entries that are not one URL. */
export function checkUrls(entries: readonly Entry[]): string[] {
  const long = entries.find(({ text }) => !fitsUrlLimit(text));
  if (long) throw new UsageError(`Nothing was added. The URL at ${long.place()} is over ${URL_LIMIT}.`);
  const bad = entries.filter(
    ({ text }) => !isHttpUrl(text) || /[\s][,;]?https?:\/\/|^[^?]*[,;]https?:\/\//i.test(text),
  );
  if (bad.length === 0) return [...new Set(entries.map(({ text }) => text))];
  const shown = bad
    .slice(0, MOST_SHOWN)
    .map(({ text, place }) => `\n  ${place()}: ${oneLine(text.slice(0, 100)) || '(empty)'}`);
  const more = bad.length > MOST_SHOWN ? `\n  and ${counted(bad.length - MOST_SHOWN, 'other')}` : '';
  throw new UsageError(
    `Nothing was added. Expected one URL that starts with http:// or https:// at:${shown.join('')}${more}`,
  );
}
