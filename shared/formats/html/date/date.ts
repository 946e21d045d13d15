// Reads a `date` field. Any word beside a time of day may be a zone or a part of the day, so each must be understood,
// or the value is `null`. Only a label before the date ("Last changed:") and a byline after it may be in unknown words.
import { DateTime, type DateTimeMaybeValid } from 'luxon';
import { dayFinder } from './day.js';
import { type DateWords, dateWords, normalized } from './words.js';
import { hintsAtZone, takeZone } from './zone.js';

const ISO = /^(\d{4}-\d\d-\d\d)T(\d\d)/;
const EPOCH = /^\d{10}(\d{3})?$/;
const CLOCK = /((?<=\d)T)?(?<!\d:?)(\d\d?):(\d\d)(?::(\d\d)(?:(?:\.|,(?=\d{3}\b))(\d{1,9}))?)?(?!:?\d)/;
/** The `date` command and C's `asctime` put the year last: `Thu Mar 5 10:00:00 UTC 2026`. */
const YEAR_LAST = /^(\D+\d\d?) (\d\d?:\d\d.*) (\d{4})$/;
const BYLINE = /(?:[|·•]|(?<!\p{L})(?:by|von|par|por|author|source)(?!\p{L})|来源|來源|作者).*/iu;
/** German for "on", where a weekday or the date follows. */
const GERMAN_AM = /\bam (?=\d|(?:Mo|Di|Mi|Do|Fr|Sa|So))/g;
/** Stands where the time of day was taken out. */
const CLOCK_MARK = '\ufdd0';
const LONGEST_TEXT = 200;

/**
 * Gives ISO 8601: a day alone if the text has no time, else a time with the offset that it names or that of `timeZone`.
 * What needs a clock or a guess ("yesterday", a two-digit year, a range) is `null`.
 */
export function dateReader(locale: string, timeZone: string): (text: string) => string | null {
  const words = dateWords(locale);
  const findDay = dayFinder(locale, words);
  const readHour = hourReader(words);
  const isGerman = new Intl.Locale(locale).language === 'de';

  function fromIso(text: string, day: string, hour: number): string | null {
    const time = DateTime.fromISO(text, { zone: timeZone, setZone: true });
    // A program writes ISO 8601, so only a year that is far off can be of another calendar.
    const year = Number(day.slice(0, 4));
    return year > 1583 && year < 2400 ? oneInstant(time, hour) : findDay(day)?.year === year ? iso(time) : null;
  }

  function fromWords(text: string): string | null {
    const clock = CLOCK.exec(text);
    const found = findDay(clock ? text.replace(CLOCK, CLOCK_MARK) : text);
    if (!found) return null;
    const { before, after, ...day } = found;
    if (!clock) return /\d/.test(before + after) ? null : DateTime.fromObject(day, { zone: 'utc' }).toISODate();

    const [, isoMark, hours, minutes, seconds, fraction = ''] = clock;
    const { labels, beforeClock, afterClock } = surroundings(before, after);
    const { zone, rest } = takeZone(afterClock, { hour: Number(hours), isExact: Boolean(isoMark ?? seconds) });
    if (/\d/.test(labels) || (!zone && hintsAtZone(labels))) return null;
    const hour = readHour(Number(hours), { labels, beforeClock, afterClock: rest });
    if (hour === undefined) return null;
    const millisecond = Number(fraction.padEnd(3, '0').slice(0, 3));
    const time = { ...day, hour, minute: Number(minutes), second: Number(seconds ?? 0), millisecond };
    return oneInstant(DateTime.fromObject(time, { zone: zone ?? timeZone }), hour);
  }

  return (written) => {
    if (written.replace(/\s+/g, ' ').length > LONGEST_TEXT) return null;
    const text = normalized(written);
    if (EPOCH.test(text)) return iso(DateTime.fromMillis(Number(text.padEnd(13, '0')), { zone: 'utc' }));
    const [, isoDay, isoHour] = ISO.exec(text) ?? [];
    const exact = isoDay && fromIso(text, isoDay, Number(isoHour));
    return exact || fromWords((isGerman ? text.replace(GERMAN_AM, '') : text).replace(YEAR_LAST, '$1 $3 $2'));
  };
}

const iso = (time: DateTimeMaybeValid): string | null => time.toISO({ suppressMilliseconds: true });

/** When the clocks change, one hour does not exist and another comes twice. */
function oneInstant(time: DateTimeMaybeValid, hour: number): string | null {
  return time.isValid && time.hour === hour % 24 && time.getPossibleOffsets().length === 1 ? iso(time) : null;
}

interface Surroundings {
  /** The label and the byline. */
  labels: string;
  beforeClock: string;
  afterClock: string;
}

/** Splits the text on either side of a day, one of which holds the clock's mark. */
function surroundings(before: string, after: string): Surroundings {
  if (after.includes(CLOCK_MARK)) {
    const [beforeClock = '', tail = ''] = after.split(CLOCK_MARK);
    return { labels: `${before} ${BYLINE.exec(tail)?.[0] ?? ''}`, beforeClock, afterClock: tail.replace(BYLINE, '') };
  }
  const [head = '', between = ''] = before.split(CLOCK_MARK);
  // The word that leads up to the clock may be a part of the day.
  const lastWord = /[\p{L}\p{M}.]* ?$/u.exec(head)?.index ?? 0;
  return {
    labels: `${head.slice(0, lastWord)} ${BYLINE.exec(after)?.[0] ?? ''}`,
    beforeClock: head.slice(lastWord),
    afterClock: `${between} ${after.replace(BYLINE, '')}`,
  };
}

/** Gives the hour from 0 to 24, or nothing if a word around the clock is unknown or does not fit. */
function hourReader(words: DateWords): (hour: number, around: Surroundings) => number | undefined {
  const dayPeriods = new RegExp(words.dayPeriod, 'giu');
  const fillers = new RegExp(`${words.filler}|\\([月火水木金土日월화수목금토일一二三四五六]\\)`, 'giu');
  const periodsIn = (text: string): string[] => text.match(dayPeriods) ?? [];

  return (hour, { labels, beforeClock, afterClock }) => {
    const unread = `${beforeClock} | ${afterClock}`.replace(dayPeriods, ' ').replace(fillers, ' ');
    // In "8:30a", the part of the day looks like a filler.
    if (/[\p{L}\p{N}]/u.test(unread) || /^a\b(?!\.? ?m)/i.test(afterClock)) return undefined;
    const leading = periodsIn(beforeClock);
    // In Arabic, the letter for "pm" also follows a year, to say that it is Gregorian.
    if (leading.some((name) => name.length === 1)) return undefined;
    const named = [...leading, ...periodsIn(afterClock)];
    if (named.length === 0) return hour <= 12 && periodsIn(labels).some(mayMoveHour) ? undefined : hour;
    const readings = new Set(named.map((name) => hourWithin(hour, words.hoursOf(name))));
    return readings.size === 1 ? [...readings][0] : undefined;
  };
}

const mayMoveHour = (dayPeriod: string): boolean => dayPeriod.length > 1 && dayPeriod.toLowerCase() !== 'am';

function hourWithin(written: number, period = new Set<number>()): number | undefined {
  const candidates = written > 12 ? [written] : [written % 12, (written % 12) + 12];
  const inside = candidates.filter((hour) => period.has(hour));
  // People draw the line between afternoon and evening a little apart from Intl. Noon, for am and pm, is exact.
  const near = candidates.filter((hour) => period.size < 12 && (period.has(hour - 1) || period.has(hour + 1)));
  const [hour, another] = inside.length > 0 ? inside : near;
  // "1:00 at night" may belong to the night that began on the day named, and so to the next day.
  const isPastMidnight = hour !== undefined && hour < 12 && period.has(23);
  return another === undefined && !isPastMidnight ? hour : undefined;
}
