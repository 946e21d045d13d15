import { randomUUID } from 'node:crypto';
import type { LayerContext, Wrap } from '../../../shared/net/layer.js';

/** Gives each request an id, by which a server's operator can find it. */
export function requestId({ options }: LayerContext): Wrap {
  return (next) => (request) =>
    next({ ...request, headers: { ...request.headers, 'x-request-id': `${options.name}-${randomUUID()}` } });
}
