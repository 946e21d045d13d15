// Nothing repeated: what a reader of `data/` sees, judged as each shard appears.
import { isBelieved, isTold, WALL_KEY } from '../origins/lie.js';
import { type Origin, USUAL_FIELDS } from '../origins/origin.js';
import { Broken, type World } from '../world.js';
import { idOf, isNewKey, type Orders, recordPattern } from './orders.js';
import { type OutputRow, type ShardWatch, watchShards } from './shards.js';

export interface OutputWatch {
  onShard(path: string, content: Buffer | undefined, old: Buffer | undefined): void;
  onStaged(content: Buffer): void;
  /** An `erase` of the key has ended. */
  onErased(key: string): void;
  held: ShardWatch['held'];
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
  orders: Orders;
}

/** A walk and the one that confirms its deletions count as one. */
export interface WalkTimes {
  number: number;
  startedAt: number;
  /** The true time at which the first was found whole. */
  wholeAt?: number;
  accepts?: boolean | undefined;
  /** A task of it was lied to, and the user has not accepted that. */
  metLie?: boolean;
}

export function watchOutput(
  { skewMs }: World,
  { history, lie, editsHide, fields = USUAL_FIELDS }: Origin,
  { answeredAt, walks, orders }: Evidence,
): OutputWatch {
  /** Nobody can order two requests that overlap, or that are closer than the clocks agree. */
  function isStale(row: OutputRow, last: OutputRow): boolean {
    const [walk, lastWalk] = [row, last].map(({ _weir }) => walks.get(_weir.run)?.number ?? 0);
    const answered = answeredAt[Number(row[fields.served])];
    return walk <= lastWalk && answered + skewMs < Date.parse(last._weir.fetchedAt);
  }

  function judge(row: OutputRow) {
    const { key, op, seq, run } = row._weir;
    const id = idOf(key);
    const last = watch.newest.get(key);
    const [value, old] = [Number(row[fields.value]), watch.live.get(key)];
    const repeated = (what: string) => new Broken('nothing repeated', `row ${seq} (${op} of ${key}) ${what}.`);
    if ((op === 'insert') !== (old === undefined)) throw repeated(`follows ${last?._weir.op ?? 'no row'}`);
    watch.newest.set(key, row);
    if (op === 'delete') {
      const { startedAt = 0, wholeAt = 0, metLie } = walks.get(run) ?? {};
      if (metLie && isTold(lie))
        throw new Broken('never green in doubt', `row ${seq} deletes ${key}, in a walk that met a lie.`);
      const hidden = editsHide && !history.lasting(wholeAt - skewMs, { unedited: true }).has(id);
      const moved = orders.wasRekeyed && !isNewKey(key);
      if (
        !hidden &&
        !moved &&
        !isBelieved(lie, startedAt - skewMs) &&
        history.lasting(startedAt - skewMs, { unedited: false }).has(id)
      )
        throw new Broken('never green in doubt', `row ${seq} deletes ${key}, which was there all along.`);
      watch.live.delete(key);
      return;
    }
    // A worker may stop between staging a wall and storing its task's outcome.
    if (key === WALL_KEY && lie?.isAcceptable && walks.get(run)?.accepts) lie.wasAccepted = true;
    if (key === WALL_KEY && !lie?.wasAccepted) throw new Broken('never green in doubt', `row ${seq} is a wall.`);
    if (key !== WALL_KEY && !history.gave(0, id, value))
      throw new Broken('nothing lost', `row ${seq} has a value that ${key} never had.`);
    if (value === old) throw repeated('changes nothing');
    if (last && old !== undefined && value < old && isStale(row, last)) throw repeated('goes back to an older value');
    watch.live.set(key, value);
  }

  function refuseErased(key: string, seq: number) {
    if (erased.has(key)) throw new Broken('nothing kept', `row ${seq} holds ${key}, which was erased.`);
  }

  /** Each erased key, and the number of the first response after its `erase` ended. */
  const erased = new Map<string, number>();
  const shards = watchShards(orders);
  const watch: OutputWatch = {
    live: new Map(),
    newest: new Map(),
    early: new Map(),
    rows: 0,
    held: shards.held,
    onShard(path, content, old) {
      for (const row of shards.onShard(path, content, old)) {
        const { key, seq, run } = row._weir;
        refuseErased(key, seq);
        if (!walks.has(run)) throw new Broken('nothing kept', `row ${seq} is of ${run}, which was before a reset.`);
        watch.early.set(seq, row);
      }
      for (let row = watch.early.get(watch.rows + 1); row; row = watch.early.get(watch.rows + 1)) {
        watch.early.delete(++watch.rows);
        judge(row);
      }
    },
    onStaged(content) {
      for (const [key, first] of erased) {
        for (const [record] of content.toString().matchAll(recordPattern(key)))
          if (Number(record.match(new RegExp(`"${fields.served}":"?(\\d+)`))?.[1]) >= first)
            throw new Broken('nothing kept', `${key} was staged again after it was erased.`);
      }
    },
    onErased(erasedKey) {
      if (!erased.has(erasedKey)) erased.set(erasedKey, answeredAt.length);
      for (const [seq, { key }] of shards.held) refuseErased(key, seq);
    },
  };
  return watch;
}
