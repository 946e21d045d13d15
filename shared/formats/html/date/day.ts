// Finds the year, month and day in a text. They must stand together, so "3 min read, March 2026" has none.
import type { DateWords } from './words.js';

export interface Day {
  year: number;
  month: number;
  day: number;
}

export interface FoundDay extends Day {
  /** The text on either side. */
  before: string;
  after: string;
}

const BUDDHIST_YEARS = { first: 2400, last: 2700, aheadBy: 543 };
/** A year in digits alone that is before the Gregorian calendar began is most likely Persian or Islamic. */
const FIRST_GREGORIAN_YEAR = 1583;
/** Their own calendars have years so near to the Gregorian ones that digits alone cannot tell which is meant. */
const NEAR_CALENDAR_LANGUAGES = new Set(['ne', 'am', 'ti']);
const ONE_SEPARATOR = /^\d+ ?([./-]) ?\d+ ?\1 ?\d+$/;
const OTHER_ERA = /^[ ,(]*(?:B\.? ?C\b|BCE\b|A\.?H\b|B\.?S\b|O\.S\b|E\.C\b|v\. ?Chr|a\. ?C\b|av\. ?J|до н|هـ)/u;
const OTHER_CALENDAR = /[农農阴陰旧][历曆暦]|음력|âm lịch|\b(?:lunar|julian) calendar|\bold style|ст\. ?ст/iu;

export function dayFinder(locale: string, words: DateWords): (text: string) => FoundDay | undefined {
  const format = new Intl.DateTimeFormat(locale);
  const order = format.formatToParts(0).flatMap(({ type }) => (['year', 'month', 'day'].includes(type) ? type : []));
  const { calendar } = format.resolvedOptions();
  const digitsAreGregorian =
    ['gregory', 'iso8601', 'buddhist', 'persian', 'islamic-umalqura'].includes(calendar) &&
    !NEAR_CALENDAR_LANGUAGES.has(new Intl.Locale(locale).language);

  const gap = `(?:[ .,،/'-]|${words.filler}){0,7}?`;
  const year = String.raw`(?<![\d+])(?<year>[1-9]\d{3})(?!\d)`;
  const digits = (group: string): string => String.raw`(?<!\d)(?<${group}>\d\d?)(?!\d)`;
  const name = `(?<name>${words.month})`;
  const shapes = [
    // With a comma, the number is not the month's day: "Issue 5, March 2026".
    [`${digits('day')}(?!,)`, name, year],
    [name, digits('day'), year],
    [year, name, digits('day')],
    [year, digits('day'), name],
    [year, digits('month'), digits('day')],
    [digits('first'), digits('second'), year],
  ].map((parts) => new RegExp(parts.join(gap), 'iu'));
  const monthBeside = new RegExp(`(?:${words.month})${gap}\\0|\\0${gap}(?:${words.month})`, 'iu');

  /**
   * Gives the month and the day of a date such as `3/5/2026`. A locale that writes the year first has no rule for that,
   * so there only a number over 12 can tell.
   */
  function monthAndDay(first: number, second: number): [number, number] | undefined {
    if (order[0] !== 'year') return order[0] === 'month' ? [first, second] : [second, first];
    return first === second || Math.max(first, second) > 12
      ? [Math.min(first, second), Math.max(first, second)]
      : undefined;
  }

  function gregorianYear(written: number, hasMonthName: boolean): number | undefined {
    const { first, last, aheadBy } = BUDDHIST_YEARS;
    if (calendar === 'buddhist' && written >= first && written <= last) return written - aheadBy;
    // 9999 is how databases say "never".
    if (written >= first && written < 9999) return undefined;
    return hasMonthName || (digitsAreGregorian && written >= FIRST_GREGORIAN_YEAR) ? written : undefined;
  }

  return (text) => {
    let match: RegExpExecArray | null = null;
    for (const shape of shapes) match ??= shape.exec(text);
    if (!match?.groups || OTHER_CALENDAR.test(text)) return undefined;
    const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
    const { year: written, name: monthName, month: monthDigits, day: dayDigits, first, second } = match.groups;
    // Numbers with mixed separators are a range if one is a dash, as in "5-6/2026", or a month is named: "May 5/6, 2026".
    const isMixed = !monthName && !ONE_SEPARATOR.test(match[0]);
    const isRange = isMixed && (match[0].includes('-') || monthBeside.test(`${before}\0${after}`));
    if (isRange || OTHER_ERA.test(after)) return undefined;
    const [month, day] = first
      ? (monthAndDay(Number(first), Number(second)) ?? [])
      : [monthName ? words.monthNumber(monthName) : Number(monthDigits), Number(dayDigits)];
    const gregorian = gregorianYear(Number(written), monthName !== undefined);
    return gregorian && month && day ? { year: gregorian, month, day, before, after } : undefined;
  };
}
