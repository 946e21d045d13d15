// Nothing repeated: what a reader of `data/` sees, judged as each shard appears.
import { gunzipSync } from 'node:zlib';
import { type Origin, USUAL_FIELDS } from '../origins/origin.js';
import { Broken, type World } from '../world.js';

export interface OutputRow {
  [field: string]: unknown;
  _weir: { key: string; op: 'insert' | 'update' | 'delete'; seq: number; run: string; fetchedAt: string };
}

export interface OutputWatch {
  onShard(path: string, content: Buffer | undefined, old: Buffer | undefined): void;
  /** Each live key's value. */
  live: Map<string, number>;
  /** Every key that has had a row. */
  newest: Map<string, OutputRow>;
  /** Rows that wait for a lower `seq`, since the shards of one commit appear in any order. */
  early: Map<number, OutputRow>;
  rows: number;
}

export interface Evidence {
  /** The true time of each response. */
  answeredAt: number[];
  /** The walk that each run worked on. */
  walks: Map<string, WalkTimes>;
}

/** A walk and the one that confirms its deletions count as one. */
export interface WalkTimes {
  number: number;
  startedAt: number;
  /** The true time at which the first was found whole. */
  wholeAt?: number;
}

export function watchOutput(
  { skewMs }: World,
  { history, editsHide, fields = USUAL_FIELDS }: Origin,
  { answeredAt, walks }: Evidence,
): OutputWatch {
  /** Nobody can order two requests that overlap, or that are closer than the clocks agree. */
  function isStale(row: OutputRow, last: OutputRow): boolean {
    const [walk, lastWalk] = [row, last].map(({ _weir }) => walks.get(_weir.run)?.number ?? 0);
    const answered = answeredAt[Number(row[fields.served])];
    return walk <= lastWalk && answered + skewMs < Date.parse(last._weir.fetchedAt);
  }

  function judge(row: OutputRow) {
    const { key, op, seq, run } = row._weir;
    const last = watch.newest.get(key);
    const [value, old] = [Number(row[fields.value]), watch.live.get(key)];
    const repeated = (what: string) => new Broken('nothing repeated', `row ${seq} (${op} of ${key}) ${what}.`);
    if ((op === 'insert') !== (old === undefined)) throw repeated(`follows ${last?._weir.op ?? 'no row'}`);
    watch.newest.set(key, row);
    if (op === 'delete') {
      const { startedAt = 0, wholeAt = 0 } = walks.get(run) ?? {};
      const hidden = editsHide && !history.lasting(wholeAt - skewMs, { unedited: true }).has(key);
      if (!hidden && history.lasting(startedAt - skewMs, { unedited: false }).has(key))
        throw new Broken('never green in doubt', `row ${seq} deletes ${key}, which was there all along.`);
      watch.live.delete(key);
      return;
    }
    if (!history.gave(0, key, value)) throw new Broken('nothing lost', `row ${seq} has a value that ${key} never had.`);
    if (value === old) throw repeated('changes nothing');
    if (last && old !== undefined && value < old && isStale(row, last)) throw repeated('goes back to an older value');
    watch.live.set(key, value);
  }

  const watch: OutputWatch = {
    live: new Map(),
    newest: new Map(),
    early: new Map(),
    rows: 0,
    onShard(path, content, old) {
      if (!content || old) throw new Broken('nothing repeated', `${path} was changed or removed.`);
      const lines = (path.endsWith('.gz') ? gunzipSync(content) : content).toString().split('\n');
      if (lines.pop() !== '' || lines.length === 0) throw new Broken('nothing repeated', `${path} is not whole.`);
      for (const line of lines) {
        const row: OutputRow = JSON.parse(line);
        const { seq } = row._weir;
        if (seq <= watch.rows || watch.early.has(seq))
          throw new Broken('nothing repeated', `${path} has row ${seq} again.`);
        watch.early.set(seq, row);
      }
      for (let row = watch.early.get(watch.rows + 1); row; row = watch.early.get(watch.rows + 1)) {
        watch.early.delete(++watch.rows);
        judge(row);
      }
    },
  };
  return watch;
}
