// How far a source is loaded. Its row is in the destination, and moves in the transaction that writes the source's
// rows. A loader locks that row first, so two loaders take turns and neither repeats the other's work.
import type { Database } from './database.js';
import type { Layout } from './layout.js';

const TABLE = '_weir_loads';

const DEFINITION = `source text PRIMARY KEY, store_id text, last_commit bigint NOT NULL DEFAULT 0,
  last_seq bigint NOT NULL DEFAULT 0, sealed_at text, expired_rows bigint NOT NULL DEFAULT 0, loaded_at timestamptz,
  layout text`;

export interface Position {
  /** Unset until a commit is loaded. */
  storeId: string | undefined;
  /** The last commit that is loaded, its last `seq`, and when it was sealed. */
  commit: number;
  seq: number;
  sealedAt: string | undefined;
  /** Rows that retention dropped before they were loaded. */
  expired: number;
  /** Unset until the source's table is made. */
  layout: Layout | undefined;
}

export const START: Position = {
  storeId: undefined,
  commit: 0,
  seq: 0,
  sealedAt: undefined,
  expired: 0,
  layout: undefined,
};

export const ensurePositions = (db: Database): Promise<void> => db.ensureTable(TABLE, DEFINITION);

async function select(db: Database, source: string, lock: string): Promise<Position> {
  const [row] = await db.query(`SELECT * FROM ${db.qualified(TABLE)} WHERE source = $1 ${lock}`, [source]);
  if (row === undefined) return START;
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return {
    storeId: text(row.store_id),
    commit: Number(row.last_commit),
    seq: Number(row.last_seq),
    sealedAt: text(row.sealed_at),
    expired: Number(row.expired_rows),
    layout: typeof row.layout === 'string' ? JSON.parse(row.layout) : undefined,
  };
}

/** Reads the position without locking or creating anything. */
export async function readPosition(db: Database, source: string): Promise<Position> {
  return (await db.describe([TABLE])).size > 0 ? select(db, source, '') : START;
}

/** Waits for any other loader of the source to end its transaction. */
export async function lockPosition(db: Database, source: string): Promise<Position> {
  await db.query(`INSERT INTO ${db.qualified(TABLE)} (source) VALUES ($1) ON CONFLICT DO NOTHING`, [source]);
  return select(db, source, db.forUpdate);
}

export async function movePosition(db: Database, source: string, position: Position): Promise<void> {
  const { storeId = null, commit, seq, sealedAt = null, expired, layout } = position;
  await db.query(
    `UPDATE ${db.qualified(TABLE)} SET store_id = $2, last_commit = $3::bigint, last_seq = $4::bigint, sealed_at = $5,
      expired_rows = $6::bigint, layout = $7, loaded_at = now() WHERE source = $1`,
    [source, storeId, String(commit), String(seq), sealedAt, String(expired), JSON.stringify(layout)],
  );
}
