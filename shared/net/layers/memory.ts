// Has the wire count a task's response bodies against the worker's memory budget.
import { withFields } from '../../base/collections.js';
import type { Wrap } from '../layer.js';
import type { WireRequest } from '../wire/body-room.js';

export function memory(): Wrap {
  return (next, { room }) =>
    (request) => {
      const counted: WireRequest = withFields(request, { room });
      return next(counted);
    };
}
