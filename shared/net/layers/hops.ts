// Reports each hop to its task and to the archive, unpacked and without what the `request` hook added.
import type { LayerContext, TaskRequest, Wrap } from '../layer.js';
import { isRedirect } from './redirects.js';

export function hops({ store: { clock } }: LayerContext): Wrap {
  return (next, { onStatus }) =>
    async (request: TaskRequest) => {
      const { task } = request;
      const at = clock.now();
      task?.onHop(at);
      onStatus?.(undefined);
      const given = await next(request);
      onStatus?.(given.status);
      if (!task) return given;
      const cleaned = task.withoutAdditions(task.unpack ? await task.unpack(given) : given);
      const kept = task.recording ? await task.recording.hop(at, Promise.resolve(cleaned)) : cleaned;
      // A redirect is followed as the server gave it, since its target may need the hook's signature.
      return isRedirect(given) ? given : kept;
    };
}
