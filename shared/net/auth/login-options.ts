import * as z from 'zod';
import { headerName, headers, headerValue, oneOrMore, path, requestUrl } from '../../base/options/values.js';
import { formFields } from './auth-type.js';

const request = z
  .strictObject({
    url: requestUrl,
    method: z.enum(['POST', 'PUT', 'GET']).default('POST'),
    headers: headers.default({}),
    params: formFields.default({}),
    json: z.unknown().optional(),
    form: formFields.optional(),
    body: z.string().optional(),
  })
  .superRefine(({ method, json, form, body }, context) => {
    const bodies = [json, form, body].filter((given) => given !== undefined).length;
    if (bodies > 1) context.addIssue({ code: 'custom', message: 'give only one of `json`, `form` and `body`' });
    if (bodies > 0 && method === 'GET')
      context.addIssue({ code: 'custom', path: ['method'], message: 'a GET has no body' });
  });

export const loginOptions = z
  .strictObject({
    type: z.literal('login'),
    request,
    tokenPath: path.optional(),
    header: headerName.optional(),
    prefix: headerValue.optional(),
    renewOn: oneOrMore(z.int().min(300).max(499)).default([401]),
  })
  .superRefine((auth, context) => {
    for (const key of ['header', 'prefix'] as const) {
      if (auth[key] === undefined || auth.tokenPath !== undefined) continue;
      context.addIssue({ code: 'custom', path: [key], message: 'needs `tokenPath`, which says where the token is' });
    }
  });

export type LoginAuth = z.output<typeof loginOptions>;
