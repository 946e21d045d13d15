// Brings one source's tables up to its newest commit. A destination follows the commit log, and is never part of a
// commit, so one that is down holds up nothing.
//
// Each transaction locks the position row, changes the schema, writes some whole commits and moves the position. It
// either commits or leaves no trace, so a kill, a lost reply or a second loader can neither lose nor repeat a row.
import { isDeepStrictEqual } from 'node:util';
import { type Marks, readMarks, refuseIfReset } from '../../output/fence.js';
import { type Commit, lastCommit, lastTotals, visibleCommit } from '../../output/shard-index.js';
import { refuseStaleIndex } from '../../output/stale-index.js';
import { storeIdOf } from '../../output/store-id.js';
import { readRow } from '../../store/change-row.js';
import { commitKey } from '../../store/layout.js';
import { nextCommits } from './commit-log.js';
import { LoadRefused } from './database.js';
import { type Layout, newLayout } from './layout.js';
import { lockPosition, movePosition, type Position, START } from './position.js';
import { deleteAll, dropTables, type FoundTables, findTables, firstMissing } from './tables.js';
import { type Load, writeCommits } from './write-commits.js';

/** What one transaction did. */
export interface Step {
  position: Position;
  /** The source's newest commit when the transaction began. */
  newest: number;
  rows: number;
  /** Rows of these commits that retention had dropped. */
  expired: number;
  warnings: Iterable<string>;
}

/** A transaction that must be rolled back and made again. It has learnt the layout that these commits need. */
interface Redo {
  from: Position;
  lastCommit: number;
  layout: Layout;
}

interface Log {
  storeId: string | undefined;
  newest: Commit | undefined;
}

const sealedAtOf = (commit: Commit | undefined): string | undefined => commit && new Date(commit.at).toISOString();

const hasSettings = (layout: Layout, { destination }: Load): boolean =>
  layout.mode === destination.mode && layout.flatten === destination.flatten;

/** Throws unless the tables are what this store's commits, up to the position, have made of them. */
function refuseUnlessContinued(
  load: Load,
  log: Log,
  position: Position,
  at: Commit | undefined,
  found: FoundTables,
): void {
  const { layout, storeId, sealedAt } = position;
  const refusal = (cause: string): LoadRefused =>
    new LoadRefused(
      `${cause} To replace the tables' rows, run \`weir load ${load.destination.name} --reload --source ${load.source}\`.`,
    );
  if (storeId !== undefined && storeId !== log.storeId)
    throw refusal(`${load.source} was reset, or its tables were loaded from another store.`);
  if (sealedAt !== sealedAtOf(at))
    throw refusal(
      `The tables hold a commit ${position.commit} that this store lacks. It may have been restored from a backup.`,
    );
  if (layout === undefined) return;
  if (!hasSettings(layout, load))
    throw refusal(`The tables were made with \`mode: ${layout.mode}\` and \`flatten: ${layout.flatten}\`.`);
  const missing = firstMissing(layout, found);
  if (missing) throw refusal(`The ${missing} is gone.`);
}

async function readLog({ store, source }: Load, marks: Marks): Promise<Log> {
  refuseIfReset(source, marks, marks);
  await refuseStaleIndex(store, source);
  const newest = await visibleCommit(store, source, await lastCommit(store, source));
  return { newest, storeId: await storeIdOf(store, source, marks) };
}

const commitAt = async ({ store, source }: Load, { commit }: Position): Promise<Commit | undefined> =>
  (await readRow<Commit>(store, commitKey(source, commit)))?.value;

/** Throws whatever a load from this position would be refused with. */
export async function refuseForeignPosition(load: Load, position: Position, found: FoundTables): Promise<void> {
  const log = await readLog(load, await readMarks(load.store, load.source));
  refuseUnlessContinued(load, log, position, await commitAt(load, position), found);
}

/** Drops the tables, or empties them if views stand on them. Gives the position to go on from. */
async function startOver(
  load: Load,
  log: Log,
  { layout, storeId, expired }: Position,
  found: FoundTables,
): Promise<Position> {
  if (layout === undefined) return START;
  if (storeId === log.storeId && (log.newest?.totals.expired?.seq ?? 0) > expired && found.has(layout.tables[0].name)) {
    throw new LoadRefused(
      `The tables hold rows that retention has since dropped from the shards, and a reload would lose them. If that is meant, drop or rename the table ${layout.tables[0].name} first.`,
    );
  }
  const isPinned = [...found.values()].flat().some((column) => column.isPinned);
  if (isPinned && hasSettings(layout, load) && firstMissing(layout, found) === undefined) {
    await deleteAll(load.db, layout);
    return { ...START, layout };
  }
  await dropTables(load.db, found);
  found.clear();
  return START;
}

async function transact(load: Load, reload: boolean, redo: Redo | undefined): Promise<Step | Redo> {
  const { store, db, destination, source } = load;
  const locked = await lockPosition(db, source);
  // The log is read under the lock, or another loader could have gone past what this one takes for the newest commit.
  const marks = await readMarks(store, source);
  const log = await readLog(load, marks);
  const { newest } = log;

  const found = await findTables(db, locked.layout);
  const from = reload ? await startOver(load, log, locked, found) : locked;
  const at = await commitAt(load, from);
  refuseUnlessContinued(load, log, from, at, found);

  const learnt = redo && isDeepStrictEqual(redo.from, from) ? redo : undefined;
  const layout = learnt?.layout ?? structuredClone(from.layout) ?? newLayout(source, destination);
  if (from.seq === 0 && newest) layout.firstLoad = { commit: newest.number, run: newest.run };
  // One commit at a time lets every commit before a refused one through.
  const refusesChanges = destination.schemaChanges === 'refuse' && from.commit >= (layout.firstLoad?.commit ?? 1);
  const limit =
    destination.schemaChanges === 'refuse' ? Math.max(from.commit + 1, layout.firstLoad?.commit ?? 0) : Infinity;
  const commits = await nextCommits(store, source, from, Math.min(learnt?.lastCommit ?? limit, newest?.number ?? 0));
  const last = commits.at(-1);
  const step = { position: from, newest: newest?.number ?? 0, rows: 0, expired: 0, warnings: [] };
  if (last === undefined && locked.layout !== undefined && !reload) return step;

  const { rows, warnings, isOutgrown } = await writeCommits(load, {
    commits,
    afterSeq: from.seq,
    stored: from.layout,
    found,
    layout,
    isFrozen: refusesChanges && last?.run !== layout.firstLoad?.run,
    hasEveryRow: from.expired === 0 && newest?.totals.removed === at?.totals.removed,
  });
  refuseIfReset(source, marks, await readMarks(store, source));
  if (isOutgrown) return { from, lastCommit: last?.number ?? 0, layout };

  const seq = last?.totals.rows ?? from.seq;
  const expiredSeq = (await lastTotals(store, source)).expired?.seq ?? 0;
  // Retention may have run while the rows were read, so only rows that are really absent count.
  const expired = Math.max(0, Math.min(Math.min(expiredSeq, seq) - from.seq, seq - from.seq - rows));
  const moved = last && { storeId: log.storeId, commit: last.number, seq, sealedAt: sealedAtOf(last) };
  const position = { ...from, ...moved, expired: from.expired + expired, layout };
  await movePosition(db, source, position);
  return { ...step, position, rows, expired, warnings };
}

/** Loads the next commits in one transaction. After an error the connection must be closed, which rolls it back. */
export async function loadNext(load: Load, reload: boolean): Promise<Step> {
  for (let redo: Redo | undefined; ; ) {
    await load.db.begin();
    const outcome = await transact(load, reload, redo);
    await load.db.query('position' in outcome ? 'COMMIT' : 'ROLLBACK');
    if ('position' in outcome) return outcome;
    redo = outcome;
  }
}
