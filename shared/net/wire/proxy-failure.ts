import { Failure } from '../../base/failures.js';

/** The proxy failed, so nothing is known of the origin. A pool rests the proxy and spends none of the task's tries. */
export class ProxyFailure extends Failure {
  constructor(
    /** As `request.proxy` gave it, password included. The message names only its host. */
    readonly proxy: string,
    reason: string,
    /** What the proxy answered, if it did. A 502 or 504 may be the origin's fault after all. */
    readonly status?: number,
  ) {
    super('network', `The proxy ${URL.parse(proxy)?.host ?? 'URL'} failed: ${reason}`);
  }
}

/** The proxy took a request for an `http:` URL and hung up. It may only be passing on that the origin hung up. */
export class ProxyDrop extends ProxyFailure {}
