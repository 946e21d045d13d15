import * as z from 'zod';
import { Failure } from '../../../base/failures.js';
import { headerName, path } from '../../../base/options/values.js';
import { isJsonObject, type JsonValue } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import type { Param } from '../../rest/build-request.js';
import { json } from '../../rest/schema.js';
import { type Chain, chainPaginator } from './chain.js';
import { definePaginator, pagingKeys, param } from './paginator-type.js';

const tokenOptions = z
  .strictObject({
    type: z.literal('token'),
    ...pagingKeys,
    path: path.optional(),
    header: headerName.optional(),
    param: param.optional(),
    initial: json.optional(),
  })
  .refine((token) => (token.path === undefined) !== (token.header === undefined), 'give either `path` or `header`');

type TokenOptions = z.output<typeof tokenOptions>;

function tokenChain(options: TokenOptions, isCursor: boolean): Chain {
  const path = options.path === undefined ? undefined : compilePath(options.path);
  return {
    noun: 'token',
    isCursor,
    tokenOf: ({ body, response }) => (path ? path.get(body) : response.headers[options.header ?? '']),
    ask: (token) => ({ params: token === undefined ? [] : tokenParams(options, token) }),
  };
}

/** An object is spread into the params. In a JSON body it goes whole to `param`, if there is one. */
export function tokenParams(place: { in: Param['in']; param?: string | undefined }, token: JsonValue): Param[] {
  if (isJsonObject(token) && (place.in !== 'json' || place.param === undefined)) {
    // These names come from the server, so a dot in one must not be read as a path.
    const nameOf = (key: string): string => (place.in === 'json' ? `[${JSON.stringify(key)}]` : key);
    return Object.entries(token).map(([key, value]) => ({ in: place.in, name: nameOf(key), value }));
  }
  if (place.param === undefined)
    throw new Failure('fatal', 'The token is not an object, so `param` must say where it goes.');
  return [{ in: place.in, name: place.param, value: token }];
}

export const tokenPaging = definePaginator({
  options: tokenOptions,
  givesToken: true,
  create: (options, { marks, keepsLastToken }) => chainPaginator(tokenChain(options, keepsLastToken), marks),
});
