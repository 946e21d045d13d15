// Sends each request when its host's rate allows, and tells the host's pacer how it went.
//
// Proxies are chosen here too, because the two interleave: each proxy that is tried may reach the origin, so it needs a
// turn of its own, and it is picked only after the wait, in which its lease may have run out.
import { withFields } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import type { ResponseHead, Send } from '../../base/http.js';
import type { LayerContext, Wrap } from '../layer.js';
import { urlOf } from '../wire/parsed-url.js';
import { ProxyFailure } from '../wire/proxy-failure.js';

/** A 503 with `Retry-After` counts as throttling and holds the host, so it is not counted as an error. */
function isHostError({ status, headers }: ResponseHead): boolean {
  return status === 408 || (status >= 500 && !(status === 503 && headers['retry-after']));
}

export function pacing({ store: { clock }, proxies, pacerOf, rateClientOf }: LayerContext): Wrap {
  return (next, attempt) => {
    // An attempt that gave up after its first request would have to repeat that request, so from then on it waits.
    let patient = attempt.isShared ?? attempt.isPatient ?? false;
    /** A clock that stands still while the task waits for memory. */
    const hostTime = (): number => clock.now() - (attempt.room?.waitedMs() ?? 0);
    return async (request) => {
      const { host } = urlOf(request);
      const pacer = pacerOf(host);
      let onSent = (): void => {};
      const wait = async (): Promise<void> => {
        await attempt.beforeRequest();
        onSent = await pacer.acquire(rateClientOf(host, attempt.priority), { signal: attempt.signal, patient });
        patient = true;
      };
      const send: Send = async (routed) => {
        const began = hostTime();
        const observe = (erred: boolean): void => {
          if (!erred || !attempt.isRetry) pacer.observe(hostTime() - began, erred);
        };
        try {
          attempt.onRequest(routed.proxy && new URL(routed.proxy).host);
          const response = await next(withFields(routed, { onSent }));
          observe(isHostError(response));
          return response;
        } catch (error) {
          if (error instanceof Failure && error.kind === 'network' && !(error instanceof ProxyFailure)) observe(true);
          throw error;
        } finally {
          onSent();
        }
      };
      if (proxies) return proxies.send(request, { wait, send });
      await wait();
      return send(request);
    };
  };
}
