// With an archive, asks for the bodies that the source would drop unread.
import type { TaskRequest, Wrap } from '../layer.js';

export function archivedBodies(): Wrap {
  return (next) => (request: TaskRequest) => (request.task?.recording?.wholeBodies(next) ?? next)(request);
}
