import { DateTime } from 'luxon';
import { ExactNumber, type JsonValue } from './json.js';

const DATE = String.raw`(\d{4})-?(\d\d)-?(\d\d)`;
const CLOCK = String.raw`(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?`;
const ZONE = String.raw`(Z|UTC|GMT)|([+-])(\d\d)(?::?(\d\d))?`;
const ISO = new RegExp(String.raw`^${DATE}(?:[T ]${CLOCK} ?(?:${ZONE})?(?:\[[\w/+-]+\])?)?$`, 'i');
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MAIL_DATE = String.raw`(?:[a-z]{3,9},? )?(\d\d?)[ -](${MONTHS.join('|')})[a-z]{0,6}[ -](\d{4}|\d\d)`;
/** RFC 2822, with its obsolete forms and a closing comment: `Thu, 5 Mar 2026 10:00:00 -0500 (EST)`. */
const MAIL = new RegExp(
  String.raw`^${MAIL_DATE} (\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?:(?:GMT|UTC)?([+-][\d:]{2,5})|([a-z]{1,3}))(?: ?\([^()]*\))?)?$`,
  'i',
);
/** The names that RFC 2822 defines. Its military letters were published with the wrong sign, so they are not read. */
const MAIL_ZONES = new Map(
  Object.entries({
    Z: 'Z',
    UT: 'Z',
    UTC: 'Z',
    GMT: 'Z',
    EDT: '-04',
    EST: '-05',
    CDT: '-05',
    CST: '-06',
    MDT: '-06',
    MST: '-07',
    PDT: '-07',
    PST: '-08',
  }),
);
/** ASP.NET and OData 2. The number is UTC milliseconds, and an offset only tells where the server was. */
const DOT_NET = /^\\?\/Date\((-?\d{1,15})(?:[+-]\d{4})?\)\\?\/$/;
const DECIMAL = /^-?\d+(\.\d+)?$/;

/** An epoch number's unit is told by its size: 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973. */
const EPOCH_UNITS = [
  { below: 1e11, toMs: (count: number) => Math.round(count * 1e6) / 1e3 },
  { below: 1e14, toMs: (count: number) => count },
  { below: 1e17, toMs: (count: number) => count / 1e3 },
  { below: 1e20, toMs: (count: number) => count / 1e6 },
];

/**
 * Epoch milliseconds for ISO 8601 (with `T` or a space), an epoch number, RFC 2822 or `/Date(…)/`, else `undefined`.
 * `timeZone` is for a time that names none. One that a clock change makes ambiguous is the earlier, so that a cursor
 * errs towards asking again.
 */
export function parseTime(value: JsonValue, timeZone: string): number | undefined {
  if (typeof value === 'number') return fromEpoch(value);
  if (value instanceof ExactNumber) return fromEpoch(Number(value.value));
  if (typeof value !== 'string') return undefined;
  const text = value.trim();
  const iso = fromIso(text, timeZone);
  if (iso !== undefined) return iso;
  if (DECIMAL.test(text)) return fromEpoch(Number(text));
  const ms = DOT_NET.exec(text)?.[1];
  return ms === undefined ? fromMail(text, timeZone) : Number(ms);
}

function fromMail(text: string, timeZone: string): number | undefined {
  const match = MAIL.exec(text.replace(/\s+/g, ' '));
  if (!match) return undefined;
  const [, day = '', monthName = '', digits = '', hour = '', restOfClock, offset = '', zoneName] = match;
  const zone = zoneName === undefined ? offset : MAIL_ZONES.get(zoneName.toUpperCase());
  if (zone === undefined) return undefined;
  const year = digits.length === 4 ? digits : `${Number(digits) < 50 ? 20 : 19}${digits}`;
  const month = String(MONTHS.indexOf(monthName.toLowerCase()) + 1).padStart(2, '0');
  return fromIso(`${year}-${month}-${day.padStart(2, '0')}T${hour.padStart(2, '0')}${restOfClock}${zone}`, timeZone);
}

function fromEpoch(count: number): number | undefined {
  const unit = EPOCH_UNITS.find(({ below }) => Math.abs(count) < below);
  return unit && Math.floor(unit.toMs(count));
}

function fromIso(text: string, timeZone: string): number | undefined {
  const match = ISO.exec(text);
  if (!match) return undefined;
  const [, year, month, day, hour = '0', minute = '0', second = '0', fraction = '', utc, sign, hours, minutes] = match;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  const clock = clockMs(Number(hour), Number(minute), Number(second), Number(fraction.padEnd(3, '0').slice(0, 3)));
  if (clock === undefined || date.getUTCMonth() !== Number(month) - 1) return undefined;
  const wall = date.getTime() + clock;
  if (sign) {
    if (Number(hours) > 23 || Number(minutes) > 59) return undefined;
    return wall - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes ?? 0)) * 60_000;
  }
  if (utc || timeZone === 'UTC') return wall;
  const local = DateTime.fromMillis(wall, { zone: 'utc' }).setZone(timeZone, { keepLocalTime: true });
  return Math.min(...local.getPossibleOffsets().map((reading) => reading.toMillis()));
}

function clockMs(hour: number, minute: number, second: number, ms: number): number | undefined {
  if (minute > 59 || second > 60 || hour > 24 || (hour === 24 && minute + second + ms > 0)) return undefined;
  // A leap second stays in its own minute, and so in its own day.
  return (hour * 60 + minute) * 60_000 + (second === 60 ? 59_999 : second * 1000 + ms);
}
