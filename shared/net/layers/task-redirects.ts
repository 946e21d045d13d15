// Follows a task's redirects as far as its source wants.
import { Failure, Skipped } from '../../base/failures.js';
import type { PageOwnRequest, TaskRequest, Wrap } from '../layer.js';
import { redirects } from './redirects.js';

export function taskRedirects(): Wrap {
  return (next) => (request: TaskRequest & PageOwnRequest) => {
    if (request.fromPage) return next(request);
    const { task } = request;
    let isOutside = false;
    const follows = (url: string): boolean => {
      isOutside = !(task?.follows(url) ?? true);
      return !isOutside || (task?.inspects(url) ?? false);
    };
    return redirects(follows)(async (hop) => {
      const response = await next(hop).catch((error: unknown) => {
        // The page has left the site, so it is out of scope whether or not its new address works.
        throw isOutside && error instanceof Failure ? new Skipped('outOfScope') : error;
      });
      const location = task?.redirectIn(response);
      return location ? { ...response, status: 302, headers: { ...response.headers, location } } : response;
    })(request);
  };
}
