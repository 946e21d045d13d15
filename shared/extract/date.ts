import { DateTime, Info } from 'luxon';

const ISO = /^\d{4}-\d\d-\d\d[T ]\d/;
const EPOCH = /^\d{10}(\d{3})?$/;
const CLOCK =
  /T?(\d{1,2}):(\d\d)(?::(\d\d))?(?:\s?([ap])\.?m\b\.?)?\s?(?:(?:Z|UTC|GMT)?\s?([+-]\d\d?(?::?\d\d)?)\b|\(?([A-Z]{1,5})\b)?/i;
/** Others, such as CST and IST, stand for several zones. */
const ZONE_HOURS: Record<string, number> = {
  Z: 0,
  UT: 0,
  UTC: 0,
  GMT: 0,
  CET: 1,
  CEST: 2,
  EST: -5,
  EDT: -4,
  CDT: -5,
  MST: -7,
  MDT: -6,
  PST: -8,
  PDT: -7,
  JST: 9,
};
const LONGEST_TEXT = 200;

interface Day {
  year: number;
  month: number;
  day: number;
}

/**
 * Gives ISO 8601: a day alone if the text has no time, else a time with the offset that it names or that of `timeZone`.
 * What needs a clock or a guess ("yesterday", a two-digit year) is `null`.
 */
export function dateReader(locale: string, timeZone: string): (text: string) => string | null {
  const readDay = dayReader(locale);
  const iso = (time: DateTime): string | null => time.toISO({ suppressMilliseconds: true });
  return (written) => {
    const text = written.replace(/\s+/g, ' ').trim();
    if (text.length > LONGEST_TEXT) return null;
    if (EPOCH.test(text)) return iso(DateTime.fromMillis(Number(text.padEnd(13, '0')), { zone: 'utc' }));
    const exact = ISO.test(text) && iso(DateTime.fromISO(text.replace(' ', 'T'), { zone: timeZone, setZone: true }));
    if (exact) return exact;
    const clock = CLOCK.exec(text);
    const day = readDay(clock ? text.replace(clock[0], ' ') : text);
    if (!day) return null;
    if (!clock) return DateTime.fromObject(day, { zone: 'utc' }).toISODate();
    const [, hours, minutes, seconds = '0', half, offset, word] = clock;
    const zone = zoneOf(offset, word, timeZone);
    if (!zone || (half && Number(hours) > 12) || /[上下]午|午[前後]|오[전후]/.test(text)) return null;
    const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
    return iso(DateTime.fromObject({ ...day, hour, minute: Number(minutes), second: Number(seconds) }, { zone }));
  };
}

function zoneOf(offset: string | undefined, word: string | undefined, timeZone: string): string | undefined {
  if (offset) return `UTC${offset.replace(/(?<=\d)(\d\d)$/, ':$1')}`;
  if (!word || word !== word.toUpperCase()) return timeZone;
  const hours = ZONE_HOURS[word];
  return hours === undefined ? undefined : `UTC${hours < 0 ? '' : '+'}${hours}`;
}

function dayReader(locale: string): (text: string) => Day | undefined {
  const months = new Map([['sept', 9], ...monthNames('en'), ...monthNames(locale)]);
  const order = new Intl.DateTimeFormat(locale).formatToParts(0).map((part) => part.type);
  const monthFirst = order.indexOf('month') < order.indexOf('day');
  return (text) => {
    const numbers = text.match(/\d+/g) ?? [];
    const yearAt = numbers.findIndex((digits) => digits.length === 4);
    const [first, second] = numbers.filter((_digits, at) => at !== yearAt).map(Number);
    if (yearAt < 0 || first === undefined || numbers.length > 3) return undefined;
    const year = Number(numbers[yearAt]);
    // The last, since a weekday before it may be spelt like a month: "mar. 3 mars".
    const word = (text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? []).findLast((name) => months.has(name));
    if (second === undefined) return word ? { year, month: months.get(word) as number, day: first } : undefined;
    if (word || yearAt === 1) return undefined;
    return yearAt === 0 || monthFirst ? { year, month: first, day: second } : { year, month: second, day: first };
  };
}

function monthNames(locale: string): [string, number][] {
  const options = { locale, outputCalendar: 'gregory' } as const;
  return (['long', 'short'] as const)
    .flatMap((length) => [Info.months(length, options), Info.monthsFormat(length, options)])
    .flatMap((names) => names.map((name, at): [string, number] => [name.toLowerCase().replace('.', ''), at + 1]));
}
