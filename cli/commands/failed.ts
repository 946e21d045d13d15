import { listFailed } from '../../shared/app/control/failed-tasks.js';
import { formatTime } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

export default function failed(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: listFailed,
    columns: {
      STATE: (task) => (task.due ? `${task.state} until ${formatTime(task.due)}` : task.state),
      ATTEMPTS: (task) => task.attempts,
      URL: (task) => task.url,
      ERROR: (task) => task.error,
    },
    empty: 'No task is waiting or failed.',
  });
}
