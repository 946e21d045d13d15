// A lane is one source's open tasks for one host, priority and bucket. One worker leases it at a time, and it has a row
// only while it may hold tasks. Its queue message is only a hint, which the keeper sends again if it seems to be lost.
//
// A queued lane's row and its messages share a token. The first message to arrive leases the lane and uses the token up,
// so the other copies do nothing and send nothing. Otherwise each copy would start a chain of messages of its own.
//
//   (no row) ──wake──► queued ──lease──► leased ──release──► queued, parked for the keeper, or (no row)

import { allOf } from '../../base/collections.js';
import { digest } from '../../base/digest.js';
import type { Priority } from '../../base/options/source-options.js';
import { changeRow, type RowStore, readRow, swapRow } from '../../store/change-row.js';
import { laneKey, partition } from '../../store/layout.js';
import { isHeld, type Lease, type Leased } from '../../store/lease.js';
import { isAhead } from '../../store/ports/clock.js';
import { MAX_DELAY_MS } from '../../store/ports/queue.js';
import type { StoredRow } from '../../store/ports/table.js';
import type { FrontierPorts } from '../context/ports.js';
import { type LaneMessage, sendMessages } from '../state/messages.js';
import type { TaskRow } from '../state/task-table.js';

export const MAX_BATCH = 100;

export interface Lane extends Leased {
  host: string;
  /** Set while the lane is queued. A row without one, such as 0.1.0 wrote, is open to any message. */
  token?: string | undefined;
  /** When its message was last sent, and how often that has been repeated. */
  queuedAt?: number | undefined;
  nudges?: number | undefined;
  /** When the lane was released without a message being sent. */
  parkedAt?: number | undefined;
  /** Its host cannot be asked before this. */
  dueAt?: number | undefined;
  /** Tasks arrived while the lane was leased, perhaps after its holder had looked for them. */
  woken?: boolean | undefined;
  /** Marks of the tasks that were claimed in this row, and may be unfinished: see `lane-claims.ts`. */
  claims?: string | undefined;
}

export interface LaneParts {
  hostDigest: string;
  priority: Priority;
  bucket: number;
}

export function hostDigest(host: string): string {
  return digest(host).slice(0, 12);
}

export function laneName({ hostDigest, priority, bucket }: LaneParts): string {
  return `${hostDigest}.${priority}.${bucket}`;
}

export function laneParts(lane: string): LaneParts {
  const [hostDigest = '', priority, bucket] = lane.split('.');
  return { hostDigest, priority: priority as Priority, bucket: Number(bucket) };
}

export function listLanes({ table }: RowStore, source: string, limit?: number): Promise<StoredRow<Lane>[]> {
  return allOf(table.scan<Lane>(partition(source, 'lanes'), { limit }));
}

function hintsFor({ tuning }: FrontierPorts, ids: string[]): string[] | undefined {
  return tuning.indexLagMs > 0 && ids.length > 0 ? ids.slice(0, MAX_BATCH) : undefined;
}

/** Makes sure that the lanes of these tasks will be worked. The tasks must already be written. */
export async function wakeLanes(ports: FrontierPorts, source: string, tasks: readonly TaskRow[]): Promise<void> {
  let asleep = new Map<string, { url: string; ids: string[]; isStart?: true }>();
  for (const { sk, value } of tasks) {
    const lane = asleep.get(value.lane) ?? { url: value.url, ids: [] };
    lane.ids.push(sk);
    if (value.depth === 0) lane.isStart = true;
    asleep.set(value.lane, lane);
  }
  while (asleep.size > 0) {
    const lanes = [...asleep];
    const rows = await ports.table.read<Lane>(lanes.map(([lane]) => laneKey(source, lane)));
    const wakes = lanes.flatMap(([lane, found], i) => {
      const old = rows[i];
      if (old && (!old.value.lease || old.value.woken)) return [];
      const rev = ports.random.token();
      const value: Lane = old
        ? { ...old.value, woken: true }
        : { host: new URL(found.url).host, token: rev, queuedAt: ports.clock.now() };
      return [{ lane, found, put: { ...laneKey(source, lane), rev, value }, over: old?.rev ?? null }];
    });
    const written = await ports.table.write(wakes.map(({ put, over }) => ({ put, over })));
    const created = wakes.filter(({ over }, i) => written[i] && over === null);
    await sendMessages(
      ports.queue,
      created.map(({ lane, found, put }) => ({
        type: 'lane',
        source,
        lane,
        token: put.value.token,
        tasks: hintsFor(ports, found.ids),
        isStart: found.isStart,
      })),
    );
    asleep = new Map(wakes.filter((_, i) => !written[i]).map(({ lane, found }) => [lane, found]));
  }
}

/** The lane's row, if the lease was won. */
export async function leaseLane(
  ports: FrontierPorts,
  { source, lane, token }: Pick<LaneMessage, 'source' | 'lane' | 'token'>,
  lease: Lease,
): Promise<Lane | undefined> {
  const isOpenTo = (row: Lane): boolean => !isHeld(row, ports) && (row.token === undefined || row.token === token);
  const row = await changeRow<Lane>(ports, laneKey(source, lane), (current) =>
    current && isOpenTo(current) ? { host: current.host, claims: current.claims, lease } : undefined,
  );
  return row?.lease?.token === lease.token ? row : undefined;
}

export type Release =
  | { next: 'nothing' }
  /** It may hold tasks, but there is no run to work them for. */
  | { next: 'parked' }
  | { next: 'more'; dueAt?: number | undefined; tasks?: string[] | undefined };

/** Releases a lane, and queues its next message at once, since waiting for the keeper would leave the host idle. */
export async function releaseLane(
  ports: FrontierPorts,
  source: string,
  lane: string,
  lease: Lease,
  release: Release,
  claims?: string,
): Promise<void> {
  const key = laneKey(source, lane);
  for (;;) {
    const old = await readRow<Lane>(ports, key);
    if (old?.value.lease?.token !== lease.token) return;
    if (release.next === 'nothing' && !old.value.woken) {
      const [deleted] = await ports.table.write([{ delete: key, over: old.rev }]);
      if (deleted) return;
      continue;
    }
    const now = ports.clock.now();
    const more = release.next === 'more' ? release : { dueAt: now + ports.tuning.indexLagMs, tasks: [] };
    const delayMs = Math.max(0, (more.dueAt ?? now) - now);
    const queued = release.next !== 'parked' && delayMs <= MAX_DELAY_MS;
    const token = queued ? ports.random.token() : undefined;
    if (
      !(await swapRow(ports, key, old, {
        host: old.value.host,
        claims,
        token,
        dueAt: more.dueAt,
        queuedAt: queued ? now : undefined,
        parkedAt: queued ? undefined : now,
      }))
    )
      continue;
    if (queued)
      await sendMessages(ports.queue, [
        { type: 'lane', source, lane, token, tasks: hintsFor(ports, more.tasks ?? []), delayMs },
      ]);
    return;
  }
}

/** Sends a message for each lane that is parked, whose holder is gone, or whose message seems to be lost. */
export async function reviveLanes(
  ports: FrontierPorts,
  source: string,
  lanes: readonly StoredRow<Lane>[],
): Promise<void> {
  const now = ports.clock.now();
  const [soonest, latest] = ports.tuning.forgottenMs;
  // After a clock was set back, the lane asks its host again how long it has to wait.
  const isTimedAhead = (lane: Lane): boolean => isAhead(lane.queuedAt ?? lane.parkedAt, now);
  const dueAtOf = (lane: Lane): number | undefined => (isTimedAhead(lane) ? undefined : lane.dueAt);
  const needsMessage = ({ value: lane }: StoredRow<Lane>): boolean => {
    if (lane.lease) return !isHeld(lane, ports);
    if (isTimedAhead(lane)) return true;
    if (lane.queuedAt === undefined) return (lane.dueAt ?? 0) - now <= MAX_DELAY_MS;
    return now > Math.max(lane.queuedAt, lane.dueAt ?? 0) + Math.min(latest, soonest * 2 ** (lane.nudges ?? 0));
  };
  const revived = lanes.filter(needsMessage);
  if (revived.length === 0) return;
  const rev = ports.random.token();
  // The earlier message may only be waiting. It keeps its token, or a long queue would void each copy before it arrived.
  const tokenOf = (lane: Lane): string => lane.token ?? rev;
  const written = await ports.table.write(
    revived.map(({ pk, sk, rev: over, value: lane }) => {
      const nudges = lane.queuedAt === undefined ? 0 : (lane.nudges ?? 0) + 1;
      const { host, claims } = lane;
      const value: Lane = { host, claims, token: tokenOf(lane), dueAt: dueAtOf(lane), queuedAt: now, nudges };
      return { put: { pk, sk, rev, value }, over };
    }),
  );
  await sendMessages(
    ports.queue,
    revived
      .filter((_, i) => written[i])
      .map(({ sk, value }) => ({
        type: 'lane',
        source,
        lane: sk,
        token: tokenOf(value),
        delayMs: Math.max(0, (dueAtOf(value) ?? 0) - now),
      })),
  );
}
