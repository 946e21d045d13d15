// A signed URL is a credential that the config does not know, so no mask covers it. A response to one is given another
// address before the source, a row or the archive sees it.
import type { HttpResponse } from '../../base/http.js';
import { REDACTED } from '../../base/secrets/redactor.js';
import { isRedirect } from '../../net/layers/redirects.js';

/** `shownAs` is as in `SourceRequest`. */
export function shownResponse(response: HttpResponse, shownAs: string): HttpResponse {
  const { origin, search } = new URL(response.url);
  const mayBeSigned = search !== '' || origin !== new URL(shownAs).origin;
  return {
    ...response,
    url: shownAs,
    headers: isRedirect(response) ? { ...response.headers, location: REDACTED } : response.headers,
    // An error page often quotes the URL that it refuses, as S3's does.
    body: mayBeSigned && response.status >= 300 ? Buffer.alloc(0) : response.body,
  };
}
