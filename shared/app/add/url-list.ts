// A list of URLs as people keep one: a line each, with blank lines and # comments, or a spreadsheet's export.

import { counted } from '../../base/display.js';
import { UsageError } from '../../base/errors.js';
import { isHttpUrl } from '../../base/options/values.js';
import { oneLine } from '../../base/terminal-text.js';
import { fitsUrlLimit, URL_LIMIT } from '../../base/url-limits.js';
import { DELIMITERS, type Entry, findLayout, isListHeading, tableEntries } from './url-table.js';

const MOST_SHOWN = 10;

/** A title or two may stand above the headings. */
const HEADING_WITHIN_LINES = 10;

const WRAPPED = /^("(?:[^"]|"")*"|'.*'|<.*>)$/;
/** The end of a URL that has a separator of its own: `;jsessionid=1`, `?ids=1,2&page=3`, `/0,1518,7.html`. */
const URL_GOES_ON = /^\S*(?:=\S*|\.html?)$/;

/** The lines that are neither blank nor comments, from line `skipped + 1` on. */
function linesOf(lines: readonly string[], name: string, skipped: number): Entry[] {
  const entries = lines.flatMap((line, index) => {
    const text = line.replace(/(^|\s)#(\s.*|$)|^\s*#.*/, '').trim();
    return index < skipped || /^[,;"]*$/.test(text) ? [] : [{ text, place: () => `${name}:${index + 1}` }];
  });
  // A URL may end in a comma, but if all do, those are a spreadsheet's empty columns.
  const hasEmptyColumns = entries.every(({ text }) => text.endsWith(',') || text.endsWith(';'));
  if (hasEmptyColumns) for (const entry of entries) entry.text = entry.text.replace(/(?<![,;])[,;]+$/, '');
  return entries;
}

/** With no heading, nothing tells `https://shop.example/a,12` from a URL and a count, so it is not guessed. */
function refuseColumns(entries: readonly Entry[]): void {
  const bare = entries.filter(({ text }) => text.includes('://') && !WRAPPED.test(text));
  const endsInCell = ({ text }: Entry, delimiter: string): boolean =>
    text.includes(delimiter) && !URL_GOES_ON.test(text.slice(text.lastIndexOf(delimiter) + 1));
  const isInAll = (delimiter: string): boolean => entries.every(({ text }) => text.includes(delimiter));
  const suspect =
    bare.find(({ text }) => /\s/.test(text)) ??
    DELIMITERS.filter(isInAll).flatMap((delimiter) => bare.find((entry) => endsInCell(entry, delimiter)) ?? [])[0];
  if (!suspect) return;
  throw new UsageError(
    `Nothing was added. ${suspect.place()} seems to have several columns. Put a row of headings above, with "url" ` +
      'over the URLs. If each line is one URL, put the line "url" above.',
  );
}

export function listEntries(saved: string, name: string): Entry[] {
  // Excel's "CSV (Macintosh)" ends its lines with a carriage return alone.
  const text = saved.replace(/[\u200b\u2060]/g, '').replace(/\r(?![\r\n])/g, '\n');
  const lines = text.split('\n');
  const layout = findLayout(lines);
  if (layout) return tableEntries(text, name, layout);
  const top = lines.slice(0, HEADING_WITHIN_LINES);
  const firstUrl = top.findIndex((line) => line.includes('://'));
  const headingLine = (firstUrl < 0 ? top : top.slice(0, firstUrl)).findLastIndex(isListHeading) + 1;
  const entries = linesOf(lines, name, headingLine);
  // A title of several words does not say that there is one column.
  if (!/^\W*\w+(?: ur[li]s?)?\W*$/i.test(lines[headingLine - 1] ?? '')) refuseColumns(entries);
  for (const entry of entries) {
    if (WRAPPED.test(entry.text)) entry.text = entry.text.slice(1, -1).replaceAll('""', '"').trim();
  }
  return entries;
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
