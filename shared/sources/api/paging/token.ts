import { Failure } from '../../../base/failures.js';
import { isJsonObject, type JsonValue } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import type { Param } from '../../rest/build-request.js';
import type { PagingOptions } from '../schema.js';
import type { Chain } from './chain.js';

export function tokenChain(options: PagingOptions<'token'>, kept: boolean): Chain {
  const path = options.path === undefined ? undefined : compilePath(options.path);
  return {
    noun: 'token',
    kept,
    tokenOf: ({ body, response }) => (path ? path.get(body) : response.headers[options.header ?? '']),
    ask: (token) => ({ params: token === undefined ? [] : tokenParams(options, token) }),
  };
}

/** An object is spread into the params. In a body it goes whole to `param`, if there is one. */
export function tokenParams(place: { in: Param['in']; param?: string | undefined }, token: JsonValue): Param[] {
  if (isJsonObject(token) && (place.in === 'query' || place.param === undefined)) {
    // The names are the server's, and are never read as paths.
    const nameOf = (key: string): string => (place.in === 'json' ? `[${JSON.stringify(key)}]` : key);
    return Object.entries(token).map(([key, value]) => ({ in: place.in, name: nameOf(key), value }));
  }
  if (place.param === undefined)
    throw new Failure('fatal', 'The token is not an object, so `param` must say where it goes.');
  return [{ in: place.in, name: place.param, value: token }];
}
