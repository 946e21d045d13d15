// The layers that every request passes through on its way to the wire. A new layer is one file and one line here.
import type { Send } from '../base/http.js';
import type { Attempt, LayerContext, RequestLayer } from './layer.js';
import { archivedBodies } from './layers/archived-bodies.js';
import { cookies } from './layers/cookies.js';
import { credentials } from './layers/credentials.js';
import { envProxy } from './layers/env-proxy.js';
import { hops } from './layers/hops.js';
import { memory } from './layers/memory.js';
import { pacing } from './layers/pacing.js';
import { robots } from './layers/robots.js';
import { taskRedirects } from './layers/task-redirects.js';
import { throttling } from './layers/throttling.js';
import { unnamedOrigin } from './layers/unnamed-origin.js';

/** Outermost first. A request goes down the list, and its response comes back up. */
export const LAYERS: readonly RequestLayer[] = [
  unnamedOrigin,
  archivedBodies,
  taskRedirects,
  // From here down, each request is one hop. Above credentials and cookies, the archive never sees them.
  hops,
  robots,
  credentials,
  throttling,
  envProxy,
  pacing,
  memory,
  // Next to the wire, the jar sees refusals too, and a request that waited for its turn gets the newest cookies.
  cookies,
];

/** Gives the sender of one attempt. */
export type Stack = (attempt: Attempt) => Send;

const NEVER = new AbortController().signal;

/** Sets up each layer for one source. */
export function createStack(
  context: Omit<LayerContext, 'sendShared'>,
  wire: Send,
  layers: readonly RequestLayer[] = LAYERS,
): Stack {
  const shared: Attempt = {
    walk: context.store.clock.now(),
    priority: context.options.priority,
    signal: NEVER,
    isRetry: false,
    isShared: true,
    beforeRequest: async () => {},
    onRequest: () => {},
  };
  return layers.reduceRight<Stack>(
    (beneath, layer) => {
      const wrap = layer({ ...context, sendShared: (request) => beneath(shared)(request) });
      return wrap ? (attempt) => wrap(beneath(attempt), attempt) : beneath;
    },
    () => wire,
  );
}
