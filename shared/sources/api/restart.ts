// A token that has expired, or that has passed over a page, sends its list back to the start.
// The sealer drops the unchanged rows that come again.
import type { Refusal } from '../rest/read-reply.js';
import type { Reading } from '../source.js';
import type { Lists, PageData, PageEvidence } from './lists.js';

const MAX_RESTARTS = 3;
/** The statuses with which servers refuse a token. A bad request gets them too, so the status alone allows one restart. */
const SUSPECT_STATUSES = [400, 404, 409, 422];

/** Throws the reply's own failure if it is not about a token. */
export function afterExpiry(
  lists: Lists,
  data: PageData,
  reply: Refusal,
  status: number,
): Reading<PageData, PageEvidence> {
  const { paginator, incremental } = lists;
  const { list, state, restarts = 0 } = data;
  const suspect = SUSPECT_STATUSES.includes(status);
  const certain = reply.expired || status === 410 || (suspect && /expir/i.test(reply.text));
  if (!certain && !(suspect && restarts === 0)) throw reply.failure;

  const paged = state !== undefined && (reply.expired || paginator.holdsToken?.(state));
  const filter = paged ? list.filter : incremental?.afterExpiry?.(list.filter);
  if (!paged && filter === undefined) throw reply.failure;
  return restart(lists, { ...data, list: { ...list, filter } }, reply.failure.message);
}

/** A server that keeps the place has moved on past the page whose answer was lost, and cannot be asked for it again. */
export function afterLostPage(lists: Lists, data: PageData): Reading<PageData, PageEvidence> {
  return restart(lists, data, 'an answer was lost, and this token gives each page only once');
}

function restart(
  { task }: Lists,
  { list, step, sweep, width, restarts = 0 }: PageData,
  error: string,
): Reading<PageData, PageEvidence> {
  if (restarts >= MAX_RESTARTS) {
    const facts = { walks: restarts + 1, error };
    return { records: [], tasks: [], doubt: { kind: 'token-expired', facts } };
  }
  const again = task({ list, step: step + 1, sweep, width, restarts: restarts + 1 });
  return { records: [], tasks: [again], counts: { restarts: 1 } };
}
