import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { count, duration, path, positiveDuration, requestUrl, timeZone } from '../../base/options/values.js';
import { compilePath } from '../../base/records/path.js';
import { parseTime } from '../../base/records/time.js';
import { placeholdersIn, startsWithParent } from '../rest/placeholders.js';
import { bodyKeysOf, complain, json, reconcile, requestWith, responses } from '../rest/schema.js';
import { checkFormat, formatOptions } from './files/schema.js';
import { checkForEach, forEach } from './for-each.js';
import { isTimeFormat } from './incremental/time-format.js';
import { checkJob, job } from './job/schema.js';
import { param, place } from './paging/paginator-type.js';
import { paginate, paginatorTypeOf } from './paging/registry.js';

const cursor = {
  in: place,
  start: json.optional(),
  reconcile: reconcile.prefault('7d'),
};
const range = {
  param: param.optional(),
  stopAtCursor: z.boolean().optional(),
  endParam: param.optional(),
  maxResults: count.optional(),
};

/** Such a URL is checked once its placeholders are filled. */
const ORIGIN_IN_PLACEHOLDER = /^(?:\{\+(?:parent|each)[.[]|https?:\/\/[^/?]*\{\+?each\.)/;

const urlTemplate = z
  .string({ error: 'expected a URL that starts with http:// or https://' })
  .describe('a URL, which may hold placeholders such as {parent.id}, {+parent.url} and {each.region}')
  .trim()
  .superRefine((url, context) => {
    if (ORIGIN_IN_PLACEHOLDER.test(url)) return;
    const message = /^\{(?:parent|each)[.[]/.test(url)
      ? 'a whole URL must not be escaped: write a plus, as in {+parent.url}'
      : requestUrl.safeParse(url).error?.issues[0]?.message;
    if (message) context.addIssue({ code: 'custom', message });
  });

const incremental = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('time').optional(),
    ...cursor,
    ...range,
    field: path,
    idField: path.optional(),
    idParam: param.optional(),
    format: z
      .string()
      .refine(isTimeFormat, 'expected iso, unix, unix-ms or a pattern such as yyyy-MM-dd HH:mm:ss')
      .default('iso'),
    timeZone: timeZone.default('UTC'),
    lookback: duration.prefault('5m'),
    step: positiveDuration.optional(),
  }),
  z.strictObject({
    type: z.literal('id'),
    ...cursor,
    ...range,
    field: path.default('id'),
    lookback: z.int({ error: 'expected a number of ids, such as 100' }).min(0).default(0),
    step: count.optional(),
  }),
  z.strictObject({ type: z.literal('token'), ...cursor, field: path.optional(), param: param.optional() }),
]);

export const apiOptions = {
  type: z.literal('api'),
  request: requestWith(urlTemplate),
  forEach: forEach.optional(),
  ...formatOptions,
  records: path.optional(),
  paginate: z.union([z.literal(false), paginate]).optional(),
  incremental: incremental.optional(),
  parent: z.string().min(1).optional(),
  fromParent: z.record(z.string().min(1), path).optional(),
  refresh: z.union([z.enum(['always', 'changed']), positiveDuration]).optional(),
  reconcile: reconcile.optional(),
  conflicts: z.literal('last').optional(),
  job: job.optional(),
  responses,
};

/** `baseUrl` is a key of every source. */
export type ApiOptions = z.output<z.ZodObject<typeof apiOptions>> & { baseUrl?: string | undefined };

export type ApiConfig = SourceOptions & ApiOptions;

export type IncrementalOptions = z.output<typeof incremental>;
export type IdCursorOptions = Extract<IncrementalOptions, { type: 'id' }>;
export type TokenCursorOptions = Extract<IncrementalOptions, { type: 'token' }>;
export type TimeCursorOptions = Exclude<IncrementalOptions, IdCursorOptions | TokenCursorOptions>;

/** The rules that span several keys. */
export function checkApi(options: ApiOptions, context: z.RefinementCtx): void {
  checkParent(options, checkForEach(options, context), context);
  checkBodyParams(options, context);
  checkFormat(options, context);
  checkJob(options, context);
  const { incremental } = options;
  const paginate = options.paginate || undefined;
  if (paginate?.sizeParam !== undefined && paginate.size === undefined) {
    complain(context, 'paginate.size', '`sizeParam` needs `size`, the number of records to ask for');
  }
  if (incremental?.type === 'token') {
    const pagedByToken = paginate && paginatorTypeOf(paginate).givesToken;
    if (incremental.field === undefined && !pagedByToken) {
      complain(context, 'incremental.field', 'give the path of the token in the response');
    }
  } else if (incremental) {
    checkFilter(incremental, context);
    checkRange(incremental, context);
  }
}

/** A list is either filtered by the server or stopped by Weir. */
function checkFilter(options: TimeCursorOptions | IdCursorOptions, context: z.RefinementCtx): void {
  if (!options.stopAtCursor) {
    const message =
      'give the param that carries the cursor or, if the list takes none and is newest first, `stopAtCursor: true`';
    if (options.param === undefined) complain(context, 'incremental.param', message);
    return;
  }
  for (const [key, value] of Object.entries(options)) {
    if (/param$/i.test(key) && value !== undefined) {
      complain(context, `incremental.${key}`, '`stopAtCursor` sends no filter: remove one of the two');
    }
  }
}

function checkRange(options: TimeCursorOptions | IdCursorOptions, context: z.RefinementCtx): void {
  const { start, step, endParam } = options;
  const needs = (key: string, other: string): void => complain(context, `incremental.${key}`, `needs \`${other}\` too`);
  if (step !== undefined && endParam === undefined) needs('step', 'endParam');
  if (options.type === 'id') return;
  if (options.idParam !== undefined && options.idField === undefined) needs('idParam', 'idField');
  if (options.idField !== undefined && options.idParam === undefined) needs('idField', 'idParam');
  if (start !== undefined && parseTime(start, options.timeZone) === undefined) {
    complain(context, 'incremental.start', 'expected a time such as 2026-01-31 or 2026-01-31T12:00:00Z');
  }
}

function checkParent(options: ApiOptions, urls: string[], context: z.RefinementCtx): void {
  const { request, parent, fromParent, incremental } = options;
  const names = placeholdersIn(request).filter((name) => name.startsWith('parent'));
  if (parent === undefined) {
    if (fromParent) complain(context, 'fromParent', 'needs `parent` too');
    if (options.refresh !== undefined) complain(context, 'refresh', 'needs `parent` too');
    if (options.reconcile !== undefined)
      complain(context, 'reconcile', 'needs `parent` too; for a cursor, write `incremental.reconcile`');
    if (names[0]) complain(context, 'request', `{${names[0]}} needs \`parent\`, the source whose records fill it`);
    return;
  }
  if (names.length === 0) complain(context, 'parent', 'the request has no {parent.id} or the like for it to fill');
  if (urls.some((url) => /^\w+:\/\/[^/?]*\{/.test(url))) {
    complain(context, 'request.url', 'a record cannot choose the host, unless it gives the whole URL: {+parent.url}');
  }
  if (startsWithParent(request.url) && options.baseUrl === undefined) {
    complain(context, 'baseUrl', 'a record gives the URL, so this must say which origin gets the credentials');
  }
  if (incremental?.type === 'token' || incremental?.type === 'id') {
    complain(
      context,
      'incremental.type',
      'a source with a `parent` can keep only a time, which all its requests share',
    );
  }
  for (const name of names) checkPath(name, 'request', context);
}

function checkBodyParams(options: ApiOptions, context: z.RefinementCtx): void {
  let [bodyKind] = bodyKeysOf(options.request);
  for (const section of ['paginate', 'incremental'] as const) {
    const settings = options[section] || undefined;
    if (!settings || settings.in === 'query') continue;
    const key = `${section}.in`;
    if (options.request.method === 'GET') {
      complain(context, key, `a GET has no body: give \`request.${settings.in}\`, or set \`request.method\` to POST`);
    }
    bodyKind ??= settings.in;
    if (bodyKind === 'body')
      complain(context, key, `a raw \`request.body\` takes no params: use \`request.${settings.in}\``);
    else if (bodyKind !== settings.in)
      complain(context, key, `expected ${bodyKind} or query, since the body is ${bodyKind}`);
    if (settings.in !== 'json') continue;
    for (const [name, value] of Object.entries(settings)) {
      if (/param$/i.test(name) && typeof value === 'string') checkPath(value, `${section}.${name}`, context);
    }
  }
}

function checkPath(text: string, key: string, context: z.RefinementCtx): void {
  try {
    if (!compilePath(text).steps) complain(context, key, 'expected a path that names one place');
  } catch (error) {
    complain(context, key, messageOf(error));
  }
}
