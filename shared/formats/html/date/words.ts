// The words that a locale writes dates with. They come from Intl, and English ones are known in every locale.
import { Info } from 'luxon';
import { withLatinDigits } from '../digits.js';

export interface DateWords {
  /** Each of these three is a regex source for the flags `iu`, and matches one whole word or phrase. */
  month: string;
  dayPeriod: string;
  /** Weekdays, and words such as "at" and "Uhr", which change nothing. */
  filler: string;
  monthNumber(name: string): number | undefined;
  /** The hours of the day that "pm" or "abends" covers. */
  hoursOf(dayPeriod: string): Set<number> | undefined;
}

const FILLERS = `at on of the st nd rd th tues thur thurs h hr hrs o'clock posted published updated edited
  um uhr den à a le er o las la les el de del às as alle ore il om uur kl klo в г года о godz r saat pukul lúc ngày tháng năm day
  年 月 日 년 월 일 更新 配信 公開 发布 發布 입력 수정 น พ.ศ ค.ศ เวลา बजे الساعة`.split(/\s+/);

/** Known in every locale, each with its first and last hour. Intl lacks some, or gives them fewer hours. */
const COMMON_PERIODS: [string, number, number][] = [
  ['a.m. 上午 午前 오전', 0, 11],
  ['p.m. 下午 午後 오후', 12, 23],
  ['morning', 0, 11],
  ['afternoon', 12, 18],
  ['evening', 16, 23],
  ['night tonight', 19, 23],
];

/** These scripts put no spaces between words. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const SPACED_LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{M}]`;
/** One assertion and no alternatives, so that a failed match has nothing to try again. */
const WORD_EDGE = `(?!(?<=${SPACED_LETTER})${SPACED_LETTER})`;

/** One spelling for text that differs only in its digits, spaces, dashes or apostrophes. */
export function normalized(text: string): string {
  return withLatinDigits(text.normalize('NFKC'))
    .replace(/\s+/g, ' ')
    .replace(/[\p{Pd}−]/gu, '-')
    .replaceAll('’', "'")
    .trim();
}

const keyOf = (name: string): string => name.toLowerCase().replace(/[. ]|\u0307/g, '');

/** A regex source for any of the names, with or without their dots: "p. m." also matches "PM". */
function anyOf(names: string[]): string {
  const patterns = [...new Set(names)]
    .filter((name) => /\p{L}/u.test(name) && !/\d/.test(name))
    .sort((a, b) => keyOf(b).length - keyOf(a).length)
    .map((name) =>
      name
        .replace(/\.$/, '')
        .replace(/[$()*+?[\\\]^{|}]/g, '\\$&')
        .replace(/\. ?/g, '\\.? ?'),
    );
  return `${WORD_EDGE}(?:${patterns.join('|')})${WORD_EDGE}`;
}

function partsOf(format: Intl.DateTimeFormat, hour: number, type: string): string[] {
  const parts = format.formatToParts(Date.UTC(2026, 2, 5, hour));
  return parts.filter((part) => part.type === type).map(({ value }) => normalized(value));
}

function monthsOf(locale: string): [string, number][] {
  const options = { locale, outputCalendar: 'gregory' } as const;
  return (['long', 'short'] as const)
    .flatMap((length) => [Info.months(length, options), Info.monthsFormat(length, options)])
    .flatMap((names) => names.map((name, at): [string, number] => [normalized(name), at + 1]));
}

function fillersOf(locale: string): string[] {
  const weekdays = (['long', 'short'] as const).flatMap((length) => [
    ...Info.weekdays(length, { locale }),
    ...Info.weekdaysFormat(length, { locale }),
  ]);
  const literals = (['full', 'medium'] as const).flatMap((dateStyle) => {
    const options = { dateStyle, timeStyle: 'short', calendar: 'gregory' } as const;
    return partsOf(new Intl.DateTimeFormat(locale, options), 12, 'literal');
  });
  return [...weekdays.map(normalized), ...literals.flatMap((text) => text.match(/[\p{L}\p{M}]+/gu) ?? [])];
}

/** Each name of a part of the day, once for each hour that has it. */
function dayPeriodsOf(locale: string): [string, number][] {
  return [{}, { dayPeriod: 'short' } as const, { dayPeriod: 'long' } as const].flatMap((width) => {
    const format = new Intl.DateTimeFormat(locale, { hour: 'numeric', hourCycle: 'h12', timeZone: 'UTC', ...width });
    return hoursFrom(0, 23).flatMap((hour) =>
      partsOf(format, hour, 'dayPeriod').map((name): [string, number] => [name, hour]),
    );
  });
}

function hoursFrom(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

export function dateWords(locale: string): DateWords {
  const months: [string, number][] = [['sept', 9], ...monthsOf('en'), ...monthsOf(locale)];
  // Hebrew joins its "in" to the month's name.
  for (const [name, number] of months.filter(([name]) => /\p{sc=Hebrew}/u.test(name)))
    months.push([`ב${name}`, number]);
  const monthNumbers = new Map(months.map(([name, number]) => [keyOf(name), number]));
  const periods = [
    ...COMMON_PERIODS.flatMap(([names, first, last]) =>
      names.split(' ').flatMap((name) => hoursFrom(first, last).map((hour) => [name, hour] as const)),
    ),
    ...dayPeriodsOf('en'),
    ...dayPeriodsOf(locale),
  ];
  const periodHours = new Map<string, Set<number>>();
  for (const [name, hour] of periods) periodHours.set(keyOf(name), new Set(periodHours.get(keyOf(name))).add(hour));
  return {
    month: anyOf(months.map(([name]) => name)),
    dayPeriod: anyOf(periods.map(([name]) => name)),
    filler: anyOf([...FILLERS.map(normalized), ...fillersOf('en'), ...fillersOf(locale)]),
    monthNumber: (name) => monthNumbers.get(keyOf(name)),
    hoursOf: (name) => periodHours.get(keyOf(name)),
  };
}
