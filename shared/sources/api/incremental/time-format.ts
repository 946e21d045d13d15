// How a time is written into a request.
import { DateTime } from 'luxon';

export interface TimeFormat {
  write(ms: number): string | number;
  /** The latest time at or before `ms` that can be written exactly. */
  floor(ms: number): number;
  /** The earliest time after `ms` that can be written exactly. */
  after(ms: number): number;
}

type Unit = 'millisecond' | 'second' | 'minute' | 'hour' | 'day' | 'month' | 'year';

/** From the finest unit to the coarsest: the spellings that are taken, and luxon's for the same. */
const FIELDS: { unit?: Unit; spellings: string[]; token: string }[] = [
  { unit: 'millisecond', spellings: ['SSSSSS', '%f'], token: "SSS'000'" },
  { unit: 'millisecond', spellings: ['SSS'], token: 'SSS' },
  { unit: 'second', spellings: ['ss', '%S'], token: 'ss' },
  { unit: 'minute', spellings: ['mm', '%M'], token: 'mm' },
  { unit: 'hour', spellings: ['HH', '%H'], token: 'HH' },
  { unit: 'day', spellings: ['dd', 'DD', '%d'], token: 'dd' },
  { unit: 'day', spellings: ['EEE', '%a'], token: 'EEE' },
  { unit: 'month', spellings: ['MMM', '%b'], token: 'MMM' },
  { unit: 'month', spellings: ['MM', '%m'], token: 'MM' },
  { unit: 'year', spellings: ['yyyy', 'YYYY', '%Y'], token: 'yyyy' },
  { spellings: ['ZZZ', '%z'], token: 'ZZZ' },
  { spellings: ['ZZ'], token: 'ZZ' },
  { spellings: ['XXX', 'Z'], token: 'Z' },
];
const SPELLINGS = FIELDS.flatMap(({ spellings }) => spellings).join('|');
/** Quoted text, or a run of fields that is no part of a longer word: the `dd` of `added` is text. */
const PARTS = new RegExp(`'([^']*)'|(?:(?<![A-Za-z])|(?=%))(?:${SPELLINGS}|T)+(?![A-Za-z])`, 'g');
const FIELD = new RegExp(SPELLINGS, 'g');

export function isTimeFormat(format: string): boolean {
  return ['iso', 'unix', 'unix-ms'].includes(format) || fieldsOf(format).some(({ unit }) => unit === 'year');
}

export function timeFormat(format: string, zone: string): TimeFormat {
  if (format === 'unix-ms') return evenly(1, (ms) => ms);
  if (format === 'unix') return evenly(1000, (ms) => Math.floor(ms / 1000));
  if (format === 'iso') return evenly(1000, (ms) => new Date(ms).toISOString().replace('.000Z', 'Z'));
  const unit = fieldsOf(format)[0]?.unit ?? 'second';
  const local = (ms: number): DateTime => DateTime.fromMillis(ms, { zone, locale: 'en-US' });
  return {
    write: (ms) => format.replace(PARTS, (run, text?: string) => text ?? writeRun(run, local(ms))),
    floor: (ms) => local(ms).startOf(unit).toMillis(),
    after: (ms) => local(ms).endOf(unit).toMillis() + 1,
  };
}

function evenly(grain: number, write: TimeFormat['write']): TimeFormat {
  const floor = (ms: number): number => Math.floor(ms / grain) * grain;
  return { write, floor, after: (ms) => floor(ms) + grain };
}

function fieldsOf(pattern: string): typeof FIELDS {
  const runs = [...pattern.matchAll(PARTS)].filter(([, text]) => text === undefined);
  const used = runs.flatMap(([run]): string[] => run.match(FIELD) ?? []);
  return FIELDS.filter(({ spellings }) => spellings.some((spelling) => used.includes(spelling)));
}

function writeRun(run: string, time: DateTime): string {
  return run.replace(FIELD, (spelling) => {
    const token = FIELDS.find(({ spellings }) => spellings.includes(spelling))?.token ?? '';
    if (token === 'Z') return time.offset === 0 ? 'Z' : time.toFormat('ZZ');
    return time.toFormat(token);
  });
}
