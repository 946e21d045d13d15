// The `Renderer` of a deployed fetcher, which has the renderer function show its pages.
//
// That function is billed while a page's requests wait for their host's rate. So the pages of a run that are open
// together share one invocation.
import pLimit from 'p-limit';
import type { Renderer } from '../renderer.js';
import { type Invocation, type RendererFunction, RendererGone, startInvocation } from './invocation.js';

export function remoteRenderer(remote: RendererFunction): Renderer {
  const current = new Map<string, Invocation>();
  const alone = pLimit(1);

  return {
    async render(job, answer, signal) {
      signal.throwIfAborted();
      for (const [group, one] of current) if (!one.takesPages()) current.delete(group);
      const invocation = current.get(job.group) ?? startInvocation(remote);
      current.set(job.group, invocation);
      try {
        return await invocation.render(job, answer, signal);
      } catch (error) {
        if (!(error instanceof RendererGone && invocation.wasShared())) throw error;
        // Any of the pages may have ended the function. Each gets an invocation of its own, so only the culprit fails.
        return alone(() => {
          signal.throwIfAborted();
          return startInvocation(remote).render(job, answer, signal);
        });
      }
    },
    // An invocation ends with its last page.
    close: async () => current.clear(),
  };
}
