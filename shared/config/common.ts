// The keys that every source has. Defaults that depend on another key or on the type are in `source-config.ts`.
import * as z from 'zod';
import { encodingNamed } from '../base/decode-text.js';
import { notify } from '../base/options/notify.js';
import type { DeleteOptions, Hooks, ShardBy } from '../base/options/source-options.js';
import {
  count,
  duration,
  headers,
  httpUrl,
  oneOrMore,
  path,
  positiveDuration,
  rate,
  requestUrl,
  size,
  textOf,
  timeZone,
} from '../base/options/values.js';
import { VERSION } from '../base/version.js';
import { selector } from '../formats/html/schema.js';
import { authSchema } from '../net/auth/registry.js';
import { tlsOptions } from '../net/wire/tls-options.js';
import { transform } from '../sources/transform-options.js';
import { schedule } from './schedule.js';

export const DEFAULT_DELETES: DeleteOptions = { max: 0.2, floor: 100 };

const dollars = z
  .union([z.number(), z.string()])
  .transform(String)
  .pipe(
    textOf('dollars above zero, such as 5 or 0.25', (text) =>
      Number(text) > 0 && Number(text) < Infinity ? Number(text) : undefined,
    ),
  );

const share = textOf('a percentage such as 20%', (written) => {
  const percent = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(written)?.[1]);
  return percent <= 100 ? percent / 100 : undefined;
});

const deletes = z.union([
  z.boolean().transform((on) => on && DEFAULT_DELETES),
  z.strictObject({ max: share.default(DEFAULT_DELETES.max), floor: z.int().min(0).default(DEFAULT_DELETES.floor) }),
]);

const auth = authSchema.superRefine((given, context) => {
  const issue = 'form' in given ? selector.optional().safeParse(given.form).error?.issues[0] : undefined;
  if (issue) context.addIssue({ code: 'custom', path: ['form'], message: issue.message });
});

const proxies = z.union([
  z.literal('env'),
  oneOrMore(httpUrl).refine((urls) => urls.length > 0, 'list at least one proxy'),
  z.strictObject({ from: httpUrl }),
]);

const delays = (...written: string[]): z.ZodPrefault<z.ZodArray<typeof duration>> =>
  z.array(duration).prefault(written);

const retry = z.strictObject({
  network: delays('1s', '2s', '4s'),
  server: delays('5s', '5s', '5s'),
  parse: delays('0s'),
  empty: delays('10s', '30s'),
  tiers: delays('1m', '15m', '6h'),
});

const shardBy = z.union([
  z.enum(['day', 'hour']).transform((every): ShardBy => ({ kind: 'fetch', every })),
  z
    .strictObject({
      field: path,
      every: z.union([z.int().min(1), positiveDuration.transform((ms) => ({ ms }))]),
    })
    .transform(
      ({ field, every }): ShardBy =>
        typeof every === 'number' ? { kind: 'id', field, every } : { kind: 'time', field, everyMs: every.ms },
    ),
]);

const shards = z.strictObject({
  rows: count.default(10_000),
  by: shardBy.prefault('day'),
  compression: z.enum(['gzip', 'none']).default('gzip'),
  maxAge: positiveDuration.prefault('5m'),
});

const retention = z.strictObject({
  archive: positiveDuration.optional(),
  shards: positiveDuration.optional(),
  coldAfter: positiveDuration.optional(),
});

const backlog = z
  .strictObject({ warn: count.optional(), max: count.default(5_000_000) })
  .transform(({ warn, max }) => ({ warn: warn ?? Math.min(1_000_000, max), max }));

const orOff = <Limit extends z.ZodType>(limit: Limit): z.ZodUnion<[z.ZodLiteral<false>, Limit]> =>
  z.union([z.literal(false), limit]);

const health = z.strictObject({
  maxLag: orOff(positiveDuration).optional(),
  maxErrors: orOff(share).prefault('20%'),
  stalledAfter: orOff(positiveDuration).prefault('15m'),
  emptyRuns: orOff(count).optional(),
  shrunk: z.boolean().default(true),
});

function hook<Name extends keyof Hooks>(): z.ZodOptional<z.ZodType<Hooks[Name], Hooks[Name]>> {
  return z
    .custom<Hooks[Name]>((value) => typeof value === 'function', 'expected a function, in a .ts or .js config')
    .optional();
}

export const priority = z.enum(['high', 'normal', 'low']);

export const commonOptions = {
  baseUrl: requestUrl.optional(),
  key: oneOrMore(path)
    .refine((paths) => paths.length > 0, 'name at least one field')
    .optional(),
  ignore: oneOrMore(path).default([]),
  deletes: deletes.optional(),
  rate: rate.prefault('2/s'),
  burst: count.optional(),
  concurrency: count.default(8),
  priority: priority.default('normal'),
  schedule: schedule.optional(),
  timeZone: timeZone.default('UTC'),
  encoding: textOf('an encoding such as utf-8, windows-1252 or shift_jis', encodingNamed).optional(),
  headers: headers
    .transform((given): Record<string, string> => ({ 'user-agent': `weir/${VERSION}`, ...given }))
    .prefault({}),
  cookies: z.boolean().default(true),
  auth: auth.optional(),
  tls: tlsOptions.optional(),
  proxies: proxies.optional(),
  robots: z.boolean().optional(),
  timeout: positiveDuration.prefault('30s'),
  maxBodySize: size.prefault('32MB'),
  retry: retry.prefault({}),
  shards: shards.prefault({}),
  archive: z.boolean().default(false),
  retention: retention.prefault({}),
  budget: z
    .strictObject({ requests: count.optional(), duration: positiveDuration.optional(), usd: dollars.optional() })
    .optional(),
  backlog: backlog.prefault({}),
  health: health.prefault({}),
  notify: notify.optional(),
  transform: transform.optional(),
  hookTimeout: positiveDuration.prefault('5m'),
  hooks: z.strictObject({ request: hook<'request'>(), parse: hook<'parse'>(), record: hook<'record'>() }).prefault({}),
};
