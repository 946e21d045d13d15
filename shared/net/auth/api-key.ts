import * as z from 'zod';
import type { Layer } from '../../base/http.js';
import { headerName, headerValue } from '../../base/options/values.js';
import { withQuery } from '../wire/query.js';
import { defineAuthType, withHeader } from './auth-type.js';

export const apiKey = defineAuthType({
  schema: z
    .strictObject({
      type: z.literal('apiKey'),
      header: headerName.optional(),
      param: z.string().min(1).optional(),
      value: z.string().min(1).pipe(headerValue),
    })
    .refine((key) => (key.header === undefined) !== (key.param === undefined), 'give either `header` or `param`'),
  secretKeys: ['value'],
  queryParam: ({ param }) => param,
  layer({ header = 'x-api-key', param, value }) {
    return param === undefined
      ? (next) => (request) => next(withHeader(request, header, value))
      : keyInQuery(param, value);
  },
});

function keyInQuery(param: string, value: string): Layer {
  return (next) => async (request) => {
    const response = await next({ ...request, url: withQuery(request.url, [[param, [value]]]) });
    // A redirect often repeats the query, and may lead to another origin.
    const { location } = response.headers;
    const echoed = location !== undefined && new URLSearchParams(/\?([^#]*)/.exec(location)?.[1]).get(param) === value;
    const headers = echoed ? { ...response.headers, location: withQuery(location, [[param, []]]) } : response.headers;
    return { ...response, url: request.url, headers };
  };
}
