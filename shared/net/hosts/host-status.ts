// The hosts that a source has asked, and how each is doing.

import { changeRow, type RowStore } from '../../store/change-row.js';
import { HOST_NOTE_PREFIX, hostKey, hostNoteKey, partition } from '../../store/layout.js';
import { ceilingOf, latencyOf, rateOf } from './adaptive-rate.js';
import { HOST_ROW_LIFE_MS, type HostRow, type Slowdown } from './host-row.js';

const NOTED_FOR_MS = 86_400_000;

/** The figures are of the host's latest responses, to whichever source. */
export interface HostStatus {
  host: string;
  /** Requests a second: what the source may send now (absent for no limit), and what the host last got. */
  allowedRate?: number | undefined;
  rate?: number | undefined;
  latencyMs?: number | undefined;
  errorShare?: number | undefined;
  /** Epoch milliseconds. */
  measuredAt?: number | undefined;
  heldUntil?: number | undefined;
  /** Why `allowedRate` is beneath the configured rate. */
  slowedBy?: Slowdown['cause'] | undefined;
}

interface Note {
  at: number;
  /** The source's own limit, if it has one. */
  rate?: number | undefined;
}

export async function noteHost(store: RowStore, source: string, host: string, limit: number): Promise<void> {
  const at = store.clock.now();
  const rate = Number.isFinite(limit) ? limit : undefined;
  await changeRow<Note>(
    store,
    hostNoteKey(source, host),
    (note) => (note && note.at > at - NOTED_FOR_MS && note.rate === rate ? undefined : { at, rate }),
    at + HOST_ROW_LIFE_MS,
  );
}

function statusOf(host: string, { rate = Infinity }: Note, row: HostRow, now: number): HostStatus {
  const { open, judged } = row.health ?? {};
  const tally = judged && !(open && open.until - open.spanMs > judged.until + judged.spanMs) ? judged : open;
  const inUse = Object.values(row.limits ?? {}).filter(() => (row.freeAt ?? 0) > now);
  const limit = Math.min(rate, ...inUse.map((other) => other.rate));
  const ceiling = ceilingOf(row, now);
  const allowedRate = Math.min(limit, ceiling);
  return {
    host,
    allowedRate: Number.isFinite(allowedRate) ? allowedRate : undefined,
    ...(tally?.requests && {
      rate: rateOf(tally),
      latencyMs: Math.round(latencyOf(tally)),
      errorShare: tally.errors / tally.requests,
      measuredAt: tally.until,
    }),
    heldUntil: row.hold && row.hold.until > now ? row.hold.until : undefined,
    slowedBy: ceiling < limit ? row.slowdown?.cause : undefined,
  };
}

/** The hosts that the source asked in the last 30 days, in order of name. */
export async function* listHosts({ table, clock }: RowStore, source: string): AsyncIterable<HostStatus> {
  for await (const notes of table.scan<Note>(partition(source, 'state'), { prefix: HOST_NOTE_PREFIX })) {
    const rows = await table.read<HostRow>(notes.map(({ sk }) => hostKey(sk.slice(HOST_NOTE_PREFIX.length))));
    for (const [i, { sk, value }] of notes.entries()) {
      yield statusOf(sk.slice(HOST_NOTE_PREFIX.length), value, rows[i]?.value ?? {}, clock.now());
    }
  }
}
