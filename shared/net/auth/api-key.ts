import type { Layer } from '../../base/http.js';
import type { Auth } from '../../base/options/source-options.js';
import { withQuery } from '../wire/query.js';
import { withHeader } from './bearer.js';

export function apiKey({ header = 'x-api-key', param, value }: Extract<Auth, { type: 'apiKey' }>): Layer {
  if (param === undefined) return (next) => (request) => next(withHeader(request, header, value));
  return (next) => async (request) => {
    const response = await next({ ...request, url: withQuery(request.url, [[param, [value]]]) });
    // A redirect often repeats the query, and may lead to another origin.
    const { location } = response.headers;
    const echoed = location !== undefined && new URLSearchParams(/\?([^#]*)/.exec(location)?.[1]).get(param) === value;
    const headers = echoed ? { ...response.headers, location: withQuery(location, [[param, []]]) } : response.headers;
    return { ...response, url: request.url, headers };
  };
}
