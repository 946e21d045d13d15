// The config that `api` and `ids` sources share.
import * as z from 'zod';
import { duration, headers, oneOrMore, path, positiveDuration, requestUrl } from '../../base/options/values.js';
import { type JsonValue, toJson } from '../../base/records/json.js';

/** Checked by writing it, since a config's own JSON may hold exact numbers, bigints and dates. */
export const json: z.ZodType<JsonValue, unknown> = z.unknown().transform((value, context) => {
  try {
    return toJson(value);
  } catch {
    context.addIssue({ code: 'custom', message: 'expected a value that can be written as JSON' });
    return null;
  }
});

const METHODS = ['GET', 'POST', 'PUT', 'PATCH'] as const;

/** The keys that give a request its body. */
const BODY_KEYS = ['json', 'form', 'body'] as const;

export function bodyKeysOf(request: Partial<Record<(typeof BODY_KEYS)[number], unknown>>): string[] {
  return BODY_KEYS.filter((key) => request[key] !== undefined);
}

const requestKeys = z.strictObject({
  url: requestUrl,
  method: z.enum([...METHODS, 'get', 'post', 'put', 'patch']).optional(),
  params: z.record(z.string().min(1), json).default({}),
  headers: headers.default({}),
  json: json.optional(),
  form: z.record(z.string().min(1), json).optional(),
  body: z.string({ error: 'expected text; for an object, use `json` or `form`' }).optional(),
});

export type RequestOptions = Omit<z.output<typeof requestKeys>, 'method'> & { method: string };

/** A request whose URL is checked by `url`. */
export const requestWith = (url: z.ZodType<string, string>): z.ZodType<RequestOptions, z.input<typeof requestKeys>> =>
  requestKeys
    .extend({ url })
    .transform(({ method, ...rest }) => ({
      ...rest,
      method: method?.toUpperCase() ?? (bodyKeysOf(rest).length === 0 ? 'GET' : 'POST'),
    }))
    .superRefine((options, context) => {
      const [key, second] = bodyKeysOf(options);
      if (second !== undefined) complain(context, second, `a request has one body: remove this or \`${key}\``);
      if (key !== undefined && options.method === 'GET') {
        complain(context, 'method', `a GET has no body: use POST, or remove \`${key}\``);
      }
    });

export const request = requestWith(requestUrl);

/** Tests of a response, all of which must hold. */
export const responseTest = z
  .strictObject({
    status: oneOrMore(z.int().min(100).max(599)).optional(),
    path: path.optional(),
    equals: json.optional(),
    contains: z.string().min(1).optional(),
  })
  .refine(
    ({ status, path, contains }) => [status, path, contains].some((test) => test !== undefined),
    'say which responses the rule is for, by `status`, `path` or `contains`',
  )
  .refine(({ path, equals }) => equals === undefined || path !== undefined, {
    path: ['equals'],
    message: 'needs `path`, to say which value is compared',
  });

export type ResponseTest = z.output<typeof responseTest>;

const rule = responseTest
  .safeExtend({ means: z.enum(['throttled', 'end', 'error', 'retry', 'expired']), wait: duration.optional() })
  .refine(({ means, wait }) => wait === undefined || means === 'throttled', {
    path: ['wait'],
    message: 'is only for a rule that means throttled',
  });

export const responses = z.array(rule).default([]);

export type ResponseRule = z.output<typeof rule>;

/** How often a run is full. `false` is never. */
export const reconcile = z.union([z.literal(false).transform(() => Number.POSITIVE_INFINITY), positiveDuration]);

export function complain(context: z.RefinementCtx, key: string, message: string): void {
  context.addIssue({ code: 'custom', path: key.split('.'), message });
}
