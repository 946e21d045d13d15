// Checks that each change to a key has one row, and that the key's state agrees with its newest row.
import { scanKeys } from '../key-state.js';
import { lastTotals } from '../shard-index.js';
import type { Audit } from './audit.js';

interface Fact {
  key: string;
  seq: number;
  /** The `op` of a shard's row. A line that stands for a key's state has no `op`, or has `erased`. */
  op: 'insert' | 'update' | 'delete' | 'erased' | null;
  hash: string | null;
  rehashed: number | null;
}

interface History {
  key: string;
  state: Fact | undefined;
  newest: Fact | undefined;
}

interface Known {
  /** The last `seq` under audit, and the last that a sealer has given out since. */
  lastSeq: number;
  latestSeq: number;
  /** Whether rows between these two have expired, or lie in a shard that has been named as a fault already. */
  mayLack(after: number, before: number): boolean;
}

function stepFault({ state, newest }: History, row: Fact, { mayLack }: Known): string | undefined {
  const isLive = newest !== undefined && newest.op !== 'delete';
  let fault: string | undefined;
  if (row.op === 'insert') fault = isLive ? `is inserted again at seq ${row.seq}` : undefined;
  else if (!isLive) fault = `has no live row before its ${row.op} at seq ${row.seq}`;
  else if (row.hash === newest.hash && row.op === 'update' && state?.rehashed == null)
    fault = `has the same record at seq ${newest.seq} and ${row.seq}`;
  return fault && !mayLack(newest?.seq ?? 0, row.seq) ? fault : undefined;
}

function endFault({ state, newest }: History, { lastSeq, latestSeq, mayLack }: Known): string | undefined {
  if (state === undefined) return 'has rows, but no state, so the next run would write it again';
  if (state.op === 'erased') return newest && `was erased, but has a row at seq ${newest.seq}`;
  if (state.seq > lastSeq && state.seq <= latestSeq) return undefined;
  if (state.seq !== (newest?.seq ?? 0) || (newest === undefined && state.hash !== null)) {
    if (state.seq > (newest?.seq ?? 0) && mayLack(state.seq - 1, state.seq + 1)) return undefined;
    return `should have its newest row at seq ${state.seq}, but has ${newest ? `it at ${newest.seq}` : 'no row'}`;
  }
  const agrees = newest === undefined || newest.hash === state.hash || state.rehashed === state.seq;
  return agrees ? undefined : `has another fingerprint than its newest row, at seq ${state.seq}`;
}

/** `changing` are the keys of an `erase` that is under way. Gives the number of live keys. */
export async function auditKeys(
  { store, source, at, db, report }: Audit,
  changing: ReadonlySet<string>,
): Promise<number> {
  const add = db.prepare('INSERT INTO facts VALUES (?, ?, ?, ?, ?)');
  let live = 0;
  for await (const rows of scanKeys(store, source)) {
    for (const { key, state } of rows) {
      const { seq, hash, erased, rehashed } = state;
      add.run(JSON.stringify(key), seq, erased ? 'erased' : null, hash, rehashed ?? null);
      if (hash !== null) live++;
    }
  }

  const unread = db.prepare('SELECT 1 FROM unread WHERE lastSeq > ? AND firstSeq < ?');
  const known: Known = {
    lastSeq: at?.totals.rows ?? 0,
    latestSeq: (await lastTotals(store, source)).rows,
    mayLack: (after, before) => after < (at?.totals.expired?.seq ?? 0) || unread.get(after, before) !== undefined,
  };
  const check = ({ key: json }: History, fault: string | undefined): void => {
    if (fault === undefined) return;
    const key: string = JSON.parse(json);
    if (!changing.has(key)) report({ fault: 'key', key, message: `The key ${json} ${fault}.` });
  };

  // Faults are written to one table while facts are read from another. SQLite allows that, but the driver refuses it
  // outside its unsafe mode.
  db.unsafeMode(true);
  let history: History | undefined;
  const ordered = "SELECT * FROM facts ORDER BY key, op IS NOT NULL AND op != 'erased', seq";
  for (const fact of db.prepare<[], Fact>(ordered).iterate()) {
    if (history?.key !== fact.key) {
      if (history) check(history, endFault(history, known));
      history = { key: fact.key, state: undefined, newest: undefined };
    }
    if (fact.op === null || fact.op === 'erased') {
      history.state = fact;
    } else {
      check(history, stepFault(history, fact, known));
      history.newest = fact;
    }
  }
  if (history) check(history, endFault(history, known));
  return live;
}
