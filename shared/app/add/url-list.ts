// A list of URLs as people keep one: a line each, with blank lines and # comments, or a spreadsheet's export.

import { counted } from '../../base/display.js';
import { UsageError } from '../../base/errors.js';
import { isHttpUrl } from '../../base/options/values.js';
import { oneLine } from '../../base/terminal-text.js';
import { fitsUrlLimit, URL_LIMIT } from '../../base/url-limits.js';
import { DELIMITERS, type Entry, findLayout, isListHeading, SAMPLE, visitTable } from './url-table.js';

const MOST_SHOWN = 10;

/** A title or two may stand above the headings. */
const HEADING_WITHIN_LINES = 10;

const WRAPPED = /^("(?:[^"]|"")*"|'.*'|<.*>)$/;
/** The end of a URL that has a separator of its own: `;jsessionid=1`, `?ids=1,2&page=3`, `/0,1518,7.html`. */
const URL_GOES_ON = /^\S*(?:=\S*|\.html?)$/;

/** A list is never held whole. Each call goes through it again, from its start. */
export type Pass<T> = () => Iterable<T>;

function findIn<T>(pass: Pass<T>, test: (item: T) => boolean): T | undefined {
  for (const item of pass()) if (test(item)) return item;
  return undefined;
}

export function* linesIn(blocks: Iterable<string>): Iterable<string> {
  for (const block of blocks) yield* (block.endsWith('\n') ? block.slice(0, -1) : block).split('\n');
}

function firstLines(blocks: Iterable<string>): string[] {
  const lines: string[] = [];
  let characters = 0;
  for (const line of linesIn(blocks)) {
    characters += line.length;
    if (lines.push(line) === SAMPLE.lines || characters > SAMPLE.characters) break;
  }
  return lines;
}

/** The lines that are neither blank nor comments, from line `skipped + 1` on. */
function linesOf(blocks: Pass<string>, name: string, skipped: number): Pass<Entry> {
  function* entries(trimsColumns: boolean): Iterable<Entry> {
    let count = 0;
    for (const line of linesIn(blocks())) {
      const number = ++count;
      const text = (line.includes('#') ? line.replace(/(^|\s)#(\s.*|$)|^\s*#.*/, '') : line).trim();
      if (number <= skipped || /^[,;"]*$/.test(text)) continue;
      yield { text: trimsColumns ? text.replace(/(?<![,;])[,;]+$/, '') : text, place: () => `${name}:${number}` };
    }
  }
  // A URL may end in a comma, but if all do, those are a spreadsheet's empty columns.
  const hasEmptyColumns = !findIn(
    () => entries(false),
    ({ text }) => !text.endsWith(',') && !text.endsWith(';'),
  );
  return () => entries(hasEmptyColumns);
}

/** With no heading, nothing tells `https://shop.example/a,12` from a URL and a count, so it is not guessed. */
function refuseColumns(entries: Pass<Entry>): void {
  const findBare = (test: (entry: Entry) => boolean): Entry | undefined =>
    findIn(entries, (entry) => test(entry) && entry.text.includes('://') && !WRAPPED.test(entry.text));
  const endsInCell = ({ text }: Entry, delimiter: string): boolean =>
    text.includes(delimiter) && !URL_GOES_ON.test(text.slice(text.lastIndexOf(delimiter) + 1));
  const isInAll = (delimiter: string): boolean => !findIn(entries, ({ text }) => !text.includes(delimiter));
  const suspect =
    findBare(({ text }) => /\s/.test(text)) ??
    DELIMITERS.filter(isInAll).flatMap((delimiter) => findBare((entry) => endsInCell(entry, delimiter)) ?? [])[0];
  if (!suspect) return;
  throw new UsageError(
    `Nothing was added. ${suspect.place()} seems to have several columns. Put a row of headings above, with "url" ` +
      'over the URLs. If each line is one URL, put the line "url" above.',
  );
}

/** `saved` gives the list's text in blocks of whole lines. */
export async function visitList(saved: Pass<string>, name: string, visit: (entry: Entry) => void): Promise<void> {
  function* blocks(): Iterable<string> {
    for (const block of saved()) yield block.replace(/[\u200b\u2060]/g, '');
  }
  const lines = firstLines(blocks());
  const layout = findLayout(lines);
  if (layout) return visitTable(blocks(), name, layout, visit);
  const top = lines.slice(0, HEADING_WITHIN_LINES);
  const firstUrl = top.findIndex((line) => line.includes('://'));
  const headingLine = (firstUrl < 0 ? top : top.slice(0, firstUrl)).findLastIndex(isListHeading) + 1;
  const entries = linesOf(blocks, name, headingLine);
  // A title of several words does not say that there is one column.
  if (!/^\W*\w+(?: ur[li]s?)?\W*$/i.test(lines[headingLine - 1] ?? '')) refuseColumns(entries);
  for (const entry of entries()) {
    if (WRAPPED.test(entry.text)) entry.text = entry.text.slice(1, -1).replaceAll('""', '"').trim();
    visit(entry);
  }
}

export interface UrlChecker {
  /** Passes the entry on if it is one URL. */
  check(entry: Entry): void;
  /** Throws an error that names the entries that were not. */
  end(): void;
}

export function urlChecker(onUrl: (url: string) => void): UrlChecker {
  const shown: string[] = [];
  let bad = 0;
  let firstLong: Entry | undefined;
  return {
    check(entry) {
      const { text, place } = entry;
      if (!fitsUrlLimit(text)) firstLong ??= entry;
      else if (isHttpUrl(text) && !/[\s][,;]?https?:\/\/|^[^?]*[,;]https?:\/\//i.test(text)) onUrl(text);
      else if (++bad <= MOST_SHOWN) shown.push(`\n  ${place()}: ${oneLine(text.slice(0, 100)) || '(empty)'}`);
    },
    end() {
      if (firstLong) throw new UsageError(`Nothing was added. The URL at ${firstLong.place()} is over ${URL_LIMIT}.`);
      if (bad === 0) return;
      const more = bad > MOST_SHOWN ? `\n  and ${counted(bad - MOST_SHOWN, 'other')}` : '';
      throw new UsageError(
        `Nothing was added. Expected one URL that starts with http:// or https:// at:${shown.join('')}${more}`,
      );
    },
  };
}
