// A fetched record may give a request's whole URL. If the config does not name that origin, the request goes without
// the credentials in its query, and not at all if one is anywhere else. Its headers have been cut down by its source.
import { Failure } from '../../base/failures.js';
import type { HttpRequest, Layer } from '../../base/http.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { LayerContext } from '../layer.js';
import { withQuery } from '../wire/query.js';

export function unnamedOrigin({ redactor }: LayerContext): Layer {
  return (next) => async (request) => next(request.home?.isUnnamed ? withoutCredentials(request, redactor) : request);
}

function withoutCredentials(request: HttpRequest, redactor: Redactor): HttpRequest {
  const { origin, searchParams } = new URL(request.url);
  // The `request` hook has sent it somewhere else, which is the user's own choice.
  if (origin !== request.home?.origin) return request;
  const holdsCredential = (text: string): boolean => redactor.isCredential(text) || redactor.data(text) !== text;
  const secret = [...searchParams].filter(([, value]) => holdsCredential(value));
  const url = withQuery(
    request.url,
    secret.map(([name]) => [name, []]),
  );
  if (request.body === undefined && !holdsCredential(url)) return { ...request, url };
  const part = request.body === undefined ? 'its URL holds a credential' : 'its body may hold a credential';
  throw new Failure(
    'fatal',
    `A record leads to ${origin}, which the config does not name. The request was not sent, since ${part}. If that origin is the API's own, put it in \`baseUrl\`.`,
  );
}
