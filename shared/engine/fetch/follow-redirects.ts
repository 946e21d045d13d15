// Follows a task's redirects as far as its source wants.

import { Failure, Skipped } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import { redirects } from '../../net/layers/redirects.js';
import type { LastReading, Source, TaskSpec } from '../../sources/source.js';

export function taskRedirects(source: Source, task: TaskSpec, last?: LastReading): Layer {
  return (next) => (request) => {
    let isOutside = false;
    const follows = (url: string): boolean => {
      isOutside = !(source.responses?.follows?.(task, url) ?? true);
      return !isOutside || (source.responses?.inspects?.(task, url, last) ?? false);
    };
    return redirects(follows)(async (hop) => {
      const response = await next(hop).catch((error: unknown) => {
        // The page has left the site, and whether its new home works is not the site's affair.
        throw isOutside && error instanceof Failure ? new Skipped('outOfScope') : error;
      });
      const location = source.responses?.redirectIn?.(task, response);
      return location ? { ...response, status: 302, headers: { ...response.headers, location } } : response;
    })(request);
  };
}
