import * as z from 'zod';
import { count, duration, path, requestUrl } from '../../base/options/values.js';
import { textOf } from '../../base/records/json.js';
import { placeholdersIn } from '../rest/placeholders.js';
import { complain, json, reconcile, request, responses } from '../rest/schema.js';

/** An id is read as a bigint, since ids can pass 2^53. The config must put one that large in quotes. */
const id = json
  .transform(textOf)
  .refine((digits) => /^\d{1,30}$/.test(digits), { message: 'expected a whole number, 0 or more', abort: true })
  .transform((digits) => BigInt(digits));

export const idsOptions = {
  type: z.literal('ids'),
  request,
  from: id.prefault(1),
  to: id.optional(),
  latest: z.strictObject({ url: requestUrl, path: path.optional() }).optional(),
  step: count.optional(),
  records: path.optional(),
  recheck: duration.prefault('1d'),
  reconcile: reconcile.prefault(false),
  responses,
};

export type IdsOptions = z.output<z.ZodObject<typeof idsOptions>>;

/** The rules that span several keys. */
export function checkIds({ request, from, to, latest, step }: IdsOptions, context: z.RefinementCtx): void {
  const names = placeholdersIn(request);
  const ranged = names.includes('from') && names.includes('to');
  if (!ranged && !names.includes('id'))
    complain(context, 'request.url', 'put {id}, or {from} and {to}, in the request');
  if (ranged && step === undefined) complain(context, 'step', 'say how many ids go between {from} and {to}');
  if (!ranged && step !== undefined) complain(context, 'step', 'needs {from} and {to} in the request');
  if (/^\w+:\/\/[^/?]*\{/.test(request.url)) complain(context, 'request.url', 'an id cannot be part of the host');
  if (to === undefined && latest === undefined) complain(context, 'to', 'give `to` or `latest`, to say where ids end');
  if (to !== undefined && to < from) complain(context, 'to', 'expected an id that is not below `from`');
}
