// One worker's view of a host's row. The responses that the worker has seen are added to the row with its next write.
import pLimit from 'p-limit';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { hostKey } from '../../store/layout.js';
import { isAhead } from '../../store/ports/clock.js';
import { addTallies, ceilingOf, type HoldRequest, NO_TALLY, withHold, withResponses } from './adaptive-rate.js';
import { HOST_ROW_LIFE_MS, type HostRow, pulledBack } from './host-row.js';
import { lowestLimit, type Pace, paceOf, type RateClient } from './pace.js';

/** How stale a worker's view of a hold, or of another source's limit, may be. */
export const VIEW_MS = 400;

export interface ViewContext extends RowStore {
  tuning: { skewMs: number };
  isRunning(source: string): Promise<boolean>;
}

export interface HostView {
  readonly row: HostRow;
  /** Known here from the moment of the refusal, before the row has it. */
  readonly heldUntil: number;
  /** How long this worker has had responses that the row lacks; 0 with none. */
  readonly unreportedMs: number;
  /** Brings the view up to date, and gives the pace that applies. */
  look(client: RateClient): Promise<Pace>;
  /** Reads the row if the view would be stale after this long. */
  freshen(forMs: number): Promise<void>;
  change(to: (current: HostRow) => HostRow | undefined): Promise<void>;
  observe(latencyMs: number, erred: boolean): void;
  /** Gives the time at which the hold ends. */
  hold(asked: HoldRequest): Promise<number>;
}

export function hostView(context: ViewContext, host: string): HostView {
  const { clock, tuning } = context;
  const key = hostKey(host);
  const inTurn = pLimit(1);
  const running = new Map<string, Promise<boolean>>();
  let row: HostRow = {};
  let [seenAt, limit, intervalMs] = [-Infinity, Infinity, 0];
  let ownHold = { at: 0, until: 0 };
  const ownHeldUntil = (): number => (isAhead(ownHold.at, clock.now(), tuning.skewMs) ? 0 : ownHold.until);
  let unreported = { tally: NO_TALLY, refused: 0, since: 0 };

  function see(current: HostRow | undefined): void {
    [row, seenAt] = [current ?? {}, clock.now()];
    running.clear();
  }

  async function freshen(forMs: number): Promise<void> {
    const isStale = (): boolean => Math.abs(clock.now() - seenAt) + forMs > VIEW_MS;
    if (isStale()) await inTurn(async () => isStale() && see((await readRow<HostRow>(context, key))?.value));
    // The clock was set back. Any write stores the row with its times corrected.
    if (pulledBack(row, clock.now(), tuning.skewMs) !== row) await change(() => undefined);
  }

  function isRunning(source: string): Promise<boolean> {
    const answer = running.get(source) ?? context.isRunning(source);
    running.set(source, answer);
    return answer;
  }

  const change: HostView['change'] = (to) =>
    inTurn(async () => {
      const { tally, refused } = unreported;
      unreported = { tally: NO_TALLY, refused: 0, since: 0 };
      const apply = (stored: HostRow = {}): HostRow | undefined => {
        const now = clock.now();
        const ended = { ...tally, until: Math.min(tally.until, now) };
        const reported = withResponses(pulledBack(stored, now, tuning.skewMs), ended, refused, now, limit);
        const changed = to(reported) ?? (reported === stored ? undefined : reported);
        return changed && { ...changed, at: Math.max(now, changed.at ?? 0) };
      };
      see(await changeRow<HostRow>(context, key, apply, clock.now() + HOST_ROW_LIFE_MS));
    });

  return {
    get row() {
      return row;
    },
    get heldUntil() {
      return Math.max(ownHeldUntil(), row.hold?.until ?? 0);
    },
    get unreportedMs() {
      return unreported.since && Math.max(1, clock.now() - unreported.since);
    },
    async look(client) {
      await freshen(0);
      const lowest = await lowestLimit(row, client, clock.now(), isRunning);
      const pace = paceOf(lowest, ceilingOf(row, clock.now()));
      [limit, intervalMs] = [lowest.rate, pace.intervalMs];
      return pace;
    },
    freshen,
    change,
    observe(latencyMs, erred) {
      const until = clock.now();
      // The wait for its slot is not idle time.
      const spanMs = latencyMs + intervalMs;
      const one = { requests: 1, errors: erred ? 1 : 0, logMs: Math.log(Math.max(1, latencyMs)), spanMs, until };
      unreported.tally = addTallies(unreported.tally, one);
      unreported.since ||= until;
    },
    async hold(asked) {
      const now = clock.now();
      if (asked.refused) unreported.refused++;
      ownHold = { at: now, until: Math.max(ownHeldUntil(), withHold({}, asked, now, limit).hold?.until ?? 0) };
      await change((current) => withHold(current, asked, now, limit));
      return this.heldUntil;
    },
  };
}
