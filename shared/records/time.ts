import { DateTime } from 'luxon';
import { ExactNumber, type JsonValue } from './json.js';

const DATE = String.raw`(\d{4})-?(\d\d)-?(\d\d)`;
const CLOCK = String.raw`(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?`;
const ZONE = String.raw`(Z|UTC|GMT)|([+-])(\d\d)(?::?(\d\d))?`;
const ISO = new RegExp(String.raw`^${DATE}(?:[T ]${CLOCK} ?(?:${ZONE})?(?:\[[\w/+-]+\])?)?$`, 'i');
const DECIMAL = /^-?\d+(\.\d+)?$/;

/** An epoch number's unit is told by its size: 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973. */
const EPOCH_UNITS = [
  { below: 1e11, toMs: (count: number) => Math.round(count * 1e6) / 1e3 },
  { below: 1e14, toMs: (count: number) => count },
  { below: 1e17, toMs: (count: number) => count / 1e3 },
  { below: 1e20, toMs: (count: number) => count / 1e6 },
];

/**
 * Epoch milliseconds for ISO 8601 (with `T` or a space) or an epoch number, else `undefined`. `timeZone` is for a time
 * that names none. One that a clock change makes ambiguous is the earlier, so that a cursor errs towards asking again.
 */
export function parseTime(value: JsonValue, timeZone: string): number | undefined {
  if (typeof value === 'number') return fromEpoch(value);
  if (value instanceof ExactNumber) return fromEpoch(Number(value.value));
  if (typeof value !== 'string') return undefined;
  const text = value.trim();
  return fromIso(text, timeZone) ?? (DECIMAL.test(text) ? fromEpoch(Number(text)) : undefined);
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
