// The kinds of value that config keys take. No message here repeats the value, which may be a secret:
// `config/problems.ts` adds it as it was written.
import * as z from 'zod';
import { messageOf } from '../errors.js';
import { compilePath } from '../records/path.js';
import { fitsUrlLimit, URL_LIMIT } from '../url-limits.js';

const DAY_MS = 86_400_000;
const MS_PER: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };
const BYTES_PER: Record<string, number> = { b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

/** Text that `read` turns into a value, or into `undefined` if it is not what is `expected`. */
export function textOf<T>(expected: string, read: (text: string) => T | undefined): z.ZodType<T, string> {
  const message = `expected ${expected}`;
  return z
    .string({ error: message })
    .describe(expected)
    .transform((text, context) => {
      const value = read(text.trim());
      if (value === undefined) context.addIssue({ code: 'custom', message });
      return value as T;
    });
}

function readQuantity(text: string, units: Record<string, number>): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text) ?? [];
  const value = Math.round(Number(amount) * Number(units[unit]));
  return Number.isSafeInteger(value) ? value : undefined;
}

export function readDuration(text: string): number | undefined {
  return readQuantity(text, MS_PER);
}

/** In milliseconds. */
export const duration = textOf('a duration such as 200ms, 5s, 15m, 6h or 7d', readDuration);

export const positiveDuration = duration.refine((ms) => ms !== 0, 'expected a duration above zero');

/** In bytes. A kB is 1,024 of them, and may be written KiB. */
export const size = textOf(
  'a size such as 512kB or 32MB',
  (text) => readQuantity(text.toLowerCase().replace(/(?<=[kmg])ib$/, 'b'), BYTES_PER) || undefined,
);

/** In requests a second. */
export const rate = textOf('a rate such as 5/s, 30/m, 100/15m or unlimited', (text) => {
  if (text === 'unlimited') return Number.POSITIVE_INFINITY;
  const [, requests, period = ''] = /^(\d+(?:\.\d+)?) ?\/ ?(.+)$/.exec(text) ?? [];
  const perSecond = (Number(requests) * 1000) / Number(readDuration(/^\d/.test(period) ? period : `1${period}`));
  return perSecond > 0 && Number.isFinite(perSecond) ? perSecond : undefined;
});

/** A whole number from 1. Digits in text count too, since that is all that `${env:NAME}` can give. */
export const count: z.ZodType<number, number | string> = z
  .union([z.number(), z.string()], { error: 'expected a whole number, 1 or more' })
  .transform((value) => (typeof value === 'number' || /^\d+$/.test(value) ? Number(value) : 0))
  .refine((value) => Number.isSafeInteger(value) && value > 0, 'expected a whole number, 1 or more');

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\/[^/\\]/i.test(text) && !/[\t\r\n]/.test(text) && URL.canParse(text);
}

/** Kept as written, so that `{id}` and the like survive. */
export const httpUrl = textOf('a URL that starts with http:// or https://', (text) =>
  isHttpUrl(text) ? text : undefined,
);

/** A URL that is fetched. A login in it would not be sent. */
export const requestUrl = httpUrl
  .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'a user name and password go in `auth`, as type basic')
  .refine(fitsUrlLimit, `this URL is over ${URL_LIMIT}`);

export const path = z.string().superRefine((text, context) => {
  try {
    compilePath(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

export const timeZone = textOf('a time zone such as UTC or Europe/Paris', (text) => {
  try {
    // Loading the zone data takes tens of milliseconds, which the usual zone can do without.
    if (text !== 'UTC') new Intl.DateTimeFormat('en', { timeZone: text });
    return text;
  } catch {
    // Intl throws for an unknown zone, and `textOf` reports that.
    return undefined;
  }
});

export const headerName = textOf('a header name such as x-api-key', (text) =>
  /^[\w!#$%&'*+.^`|~-]+$/.test(text) ? text.toLowerCase() : undefined,
);

export const headerValue = textOf('one line of Latin-1 text', (text) =>
  /^[\t\x20-\x7e\x80-\xff]*$/.test(text) ? text : undefined,
);

/** Names come out in lower case. */
export const headers: z.ZodType<Record<string, string>, Record<string, string | number | boolean>> = z.record(
  headerName,
  z.union([z.string(), z.number(), z.boolean()]).transform(String).pipe(headerValue),
);

/** One value or a list of them, which comes out as a list. */
export function oneOrMore<Out, In>(item: z.ZodType<Out, In>): z.ZodType<Out[], In | In[]> {
  return z.union([z.array(item), item.transform((value) => [value])]);
}
