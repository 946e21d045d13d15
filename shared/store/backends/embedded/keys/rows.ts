// The queries on the keys file. The caller provides the transaction.
//
// Most of a row's cost lies in the crossing between JavaScript and SQLite. So a write carries many rows in each
// statement, and a read takes its keys, and gives its rows, as one JSON text.
import { isFingerprint } from '../../../../base/records/fingerprint.js';
import { keyName } from '../../../layout.js';
import type { KeyState, KeyUpdate, Page, StoredKey } from '../../../ports/keys.js';
import type { Statements } from '../database.js';
import type { Mark } from './marks.js';

const ROWS_PER_STATEMENT = 64;
const PAGE_ROWS = 2_000;
const FINGERPRINT_PREFIX = 'v1:';

const STATE = ['hash', 'version', 'seq', 'seen', 'owner', 'owner_seen', 'rehashed', 'erased', 'long_key'];
const SELECTED = `rev, iif(typeof(hash) = 'blob', '${FINGERPRINT_PREFIX}' || lower(hex(hash)), hash), ${STATE.slice(1)}`;
const SOURCE = '(SELECT id FROM sources WHERE name = @source)';

type Selected<First> = [
  first: First,
  rev: string,
  hash: string | null,
  version: string,
  seq: number,
  seen: number,
  owner: string | null,
  ownerSeen: number | null,
  rehashed: number | null,
  erased: number | null,
  longKey: string | null,
];

/** A key's name, the revision that it must still have, its next state, and the key if its name is a digest. */
export type NamedUpdate = [name: string, over: string | null, state: KeyState, longKey: string | undefined];

export function named([key, over, state]: KeyUpdate): NamedUpdate {
  const name = keyName(key);
  return [name, over, state, name[0] === '#' && !state.erased ? key : undefined];
}

function toStored(key: string, row: Selected<unknown>): StoredKey {
  const state: KeyState = {
    hash: row[2],
    version: row[3],
    seq: row[4],
    seen: row[5],
    owner: row[6] ?? undefined,
    ownerSeen: row[7] ?? undefined,
    rehashed: row[8] ?? undefined,
  };
  if (row[9] !== null) state.erased = true;
  return { key, rev: row[1], state };
}

/** The name, and the columns of `STATE`. */
function valuesOf([name, , state, longKey]: NamedUpdate): unknown[] {
  const { hash } = state;
  return [
    name,
    hash !== null && isFingerprint(hash) ? Buffer.from(hash.slice(FINGERPRINT_PREFIX.length), 'hex') : hash,
    state.version,
    state.seq,
    state.seen,
    state.owner ?? null,
    state.ownerSeen ?? null,
    state.rehashed ?? null,
    state.erased ? 1 : null,
    longKey === undefined ? null : JSON.stringify(longKey),
  ];
}

/**
 * Runs a statement over rows of `width` values each, and counts its changes. Such a statement must say `OR IGNORE` and
 * call no function: if it could fail half-way, SQLite would first copy each page that it touches.
 */
function inBulk(
  db: Statements,
  width: number,
  sql: (rows: string) => string,
): (updates: NamedUpdate[], toValues: (update: NamedUpdate) => unknown[], shared: object) => number {
  const over = (rows: number) => db.prepare(sql(`VALUES ${Array(rows).fill(`(${Array(width).fill('?')})`)}`));
  const [many, one] = [over(ROWS_PER_STATEMENT), over(1)];
  return (updates, toValues, shared) => {
    let changes = 0;
    for (let at = 0; at < updates.length; ) {
      const rows = updates.length - at >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
      // Values that are made just before their statement die young.
      changes += (rows > 1 ? many : one).run(...updates.slice(at, at + rows).map(toValues), shared).changes;
      at += rows;
    }
    return changes;
  };
}

export interface KeyRows {
  get(source: string, keys: readonly string[]): (StoredKey | undefined)[];
  page(source: string, after: string): Page<StoredKey> | undefined;
  /** Gives the mark of `rev`. */
  advance(source: string, rev: string, updates: Iterable<NamedUpdate>): Mark;
  retract(source: string, rev: string, keys: readonly string[]): void;
  /** Deletes a bounded number of keys, and says whether there were any. */
  clearSome(source: string, keepErased: boolean): boolean;
  newest(source: string): Mark | undefined;
  /** Whether the file has all that had been written when the mark was made. */
  reaches(source: string, mark: Mark | undefined): boolean;
}

export function keyRows(db: Statements): KeyRows {
  const select = db
    .prepare<string>(
      `SELECT json_group_array(json_array(asked.key, ${SELECTED})) FROM json_each(@names) AS asked
       CROSS JOIN keys ON keys.source = ${SOURCE} AND name = asked.value CROSS JOIN revisions ON revisions.id = revision`,
    )
    .pluck();
  const scan = db
    .prepare<Selected<string>>(
      `SELECT name, ${SELECTED} FROM keys CROSS JOIN revisions ON revisions.id = revision
       WHERE keys.source = ${SOURCE} AND name > @after ORDER BY name LIMIT ${PAGE_ROWS}`,
    )
    .raw();
  const given = STATE.map((_, at) => `column${at + 2}`);
  const insert = inBulk(
    db,
    STATE.length + 1,
    (rows) => `INSERT OR IGNORE INTO keys (source, revision, name, ${STATE}) SELECT @source, @id, * FROM (${rows})`,
  );
  const update = inBulk(
    db,
    STATE.length + 2,
    (rows) => `UPDATE OR IGNORE keys SET (revision, ${STATE}) = (@id, ${given}) FROM (${rows})
      WHERE source = @source AND name = column1 AND revision = column${STATE.length + 2}`,
  );
  const addSource = db.prepare('INSERT OR IGNORE INTO sources (name) VALUES (?)');
  const addRevision = db.prepare(`INSERT OR IGNORE INTO revisions (source, rev) VALUES (${SOURCE}, @rev)`);
  const revision = db.prepare<Mark & { source: number }>(
    `SELECT * FROM revisions WHERE source = ${SOURCE} AND rev = @rev`,
  );
  const count = db.prepare('UPDATE revisions SET changes = changes + ? WHERE id = ?');
  const newest = db.prepare<Mark>(
    `SELECT id, rev, changes FROM revisions WHERE source = ${SOURCE} ORDER BY id DESC LIMIT 1`,
  );
  const retract = db.prepare('DELETE FROM keys WHERE source = @source AND name = ? AND revision = @id');
  const clear = db.prepare(`DELETE FROM keys WHERE rowid IN
    (SELECT rowid FROM keys WHERE source = ${SOURCE} AND NOT (@keepErased AND erased NOTNULL) LIMIT ${10 * PAGE_ROWS})`);

  return {
    get(source, keys) {
      const found: (StoredKey | undefined)[] = Array(keys.length).fill(undefined);
      const rows: Selected<number>[] = JSON.parse(
        select.get({ source, names: JSON.stringify(keys.map(keyName)) }) as string,
      );
      for (const row of rows) found[row[0]] = toStored(keys[row[0]] as string, row);
      return found;
    },

    page(source, after) {
      const rows = scan.all({ source, after });
      const items = rows.map((row) => toStored(row[10] === null ? row[0].slice(1) : JSON.parse(row[10]), row));
      const end = rows.at(-1)?.[0];
      return end === undefined ? undefined : { items, end };
    },

    advance(source, rev, updates) {
      addSource.run(source);
      addRevision.run({ source, rev });
      const own = revision.get({ source, rev }) as Mark;
      const ids = new Map<string | null, number | null>();
      const [created, changed]: [NamedUpdate[], NamedUpdate[]] = [[], []];
      for (const next of updates) {
        const over = next[1];
        (over === null ? created : changed).push(next);
        if (over !== null && !ids.has(over)) ids.set(over, revision.get({ source, rev: over })?.id ?? null);
      }
      const changes =
        insert(created, valuesOf, own) + update(changed, (next) => [...valuesOf(next), ids.get(next[1])], own);
      if (changes > 0) count.run(changes, own.id);
      return { id: own.id, rev, changes: own.changes + changes };
    },

    retract(source, rev, keys) {
      const found = revision.get({ source, rev });
      if (found) for (const key of keys) retract.run(keyName(key), found);
    },

    clearSome: (source, keepErased) => clear.run({ source, keepErased: Number(keepErased) }).changes > 0,
    newest: (source) => newest.get({ source }),
    reaches: (source, mark) =>
      mark === undefined || (revision.get({ source, rev: mark.rev })?.changes ?? -1) >= mark.changes,
  };
}
