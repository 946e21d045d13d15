import type { Clock } from '../../ports/clock.js';
import type { ListOptions, RowKey, ScanOptions, StoredRow, Table } from '../../ports/table.js';
import { type CheckedWrite, checkKey, checkWrites } from '../limits.js';
import type { Database } from './database.js';
import { damage } from './faults.js';

type Stored = [rev: string, value: string, list: string | null, order: string | null, expiresAt: number | null];
type Scanned = [...Stored, sk: string];
type Listed = [order: string, pk: string, sk: string];

const COLUMNS = 'rev, value, list, list_order, expires_at';
/** No UTF-8 text holds this byte, so it sorts after all of them. */
const AFTER_ANY_TEXT = "CAST(x'ff' AS TEXT)";

const PAGE_ROWS = 1000;
const PAGE_CHARACTERS = 1024 * 1024;
const PURGE_ROWS = 2000;
const PURGE_EVERY_MS = 60_000;

/** SQLite keeps no checksum of a row, so damage within one shows only here. */
function parseValue<T>(pk: string, json: string): T {
  try {
    return JSON.parse(json);
  } catch {
    throw damage(`a row of ${pk} is garbled`);
  }
}

function toRow<T>(pk: string, sk: string, [rev, json, list, order, expiresAt]: Stored | Scanned): StoredRow<T> {
  const row: StoredRow<T> = { pk, sk, rev, value: parseValue(pk, json) };
  if (list !== null && order !== null) row.listing = { list, order };
  if (expiresAt !== null) row.expiresAt = expiresAt;
  return row;
}

/** Stops early among large rows, so that a page's memory is bounded. */
function takePage(rows: Iterable<Scanned>): Scanned[] {
  const page: Scanned[] = [];
  let characters = 0;
  for (const row of rows) {
    page.push(row);
    characters += row[1].length;
    if (characters >= PAGE_CHARACTERS) break;
  }
  return page;
}

function writer(db: Database): (write: CheckedWrite) => boolean {
  const insert = db.prepare(
    `INSERT INTO rows (${COLUMNS}, pk, sk) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
  );
  const update = db.prepare(`UPDATE rows SET (${COLUMNS}) = (?, ?, ?, ?, ?) WHERE pk = ? AND sk = ? AND rev = ?`);
  const remove = db.prepare('DELETE FROM rows WHERE pk = ? AND sk = ? AND rev = ?');
  const revision = db.prepare<string>('SELECT rev FROM rows WHERE pk = ? AND sk = ?').pluck();

  return (write) => {
    if ('delete' in write) {
      const { pk, sk } = write.delete;
      return remove.run(pk, sk, write.over).changes > 0 || revision.get(pk, sk) === undefined;
    }
    const { pk, sk, rev, listing, expiresAt } = write.put;
    const values = [rev, write.json, listing?.list ?? null, listing?.order ?? null, expiresAt ?? null, pk, sk];
    const { changes } = write.over === null ? insert.run(...values) : update.run(...values, write.over);
    return changes > 0 || revision.get(pk, sk) === rev;
  };
}

/** Expired rows go a few at a time along with other writes, so that a command that only reads never writes. */
function purger(db: Database, clock: Clock): () => void {
  const purge = db.prepare(
    `DELETE FROM rows WHERE (pk, sk) IN (SELECT pk, sk FROM rows WHERE expires_at < ? LIMIT ${PURGE_ROWS})`,
  );
  let dueAt = 0;
  return () => {
    const now = clock.now();
    if (now >= dueAt && purge.run(now).changes < PURGE_ROWS) dueAt = now + PURGE_EVERY_MS;
  };
}

export function sqliteTable(db: Database, clock: Clock): Table {
  const apply = writer(db);
  const purgeExpired = purger(db, clock);
  const select = db.prepare<Stored>(`SELECT ${COLUMNS} FROM rows WHERE pk = ? AND sk = ?`).raw();
  const remove = db.prepare('DELETE FROM rows WHERE pk = ? AND sk = ?');

  // Each query has one lower and one upper bound, so that SQLite seeks to both and never filters.
  const range = (bounds: string, direction: string) =>
    db
      .prepare<Scanned>(
        `SELECT ${COLUMNS}, sk FROM rows WHERE pk = @pk AND ${bounds} ORDER BY sk ${direction} LIMIT @max`,
      )
      .raw();
  const prefixEnd = `@prefix || ${AFTER_ANY_TEXT}`;
  const up = range(`sk >= max(@prefix, coalesce(@after || char(0), '')) AND sk < ${prefixEnd}`, 'ASC');
  const down = range(`sk >= @prefix AND sk < min(${prefixEnd}, coalesce(@after, ${AFTER_ANY_TEXT}))`, 'DESC');
  const listed = db
    .prepare<Listed>(
      `SELECT list_order, pk, sk FROM rows
       WHERE list = ? AND (list_order, pk, sk) > (?, ?, ?) AND list_order < coalesce(?, ${AFTER_ANY_TEXT})
       ORDER BY list_order, pk, sk LIMIT ?`,
    )
    .raw();

  return {
    async read<T>(keys: readonly RowKey[]) {
      keys.forEach(checkKey);
      return db.read(() =>
        keys.map(({ pk, sk }) => {
          const stored = select.get(pk, sk);
          return stored && toRow<T>(pk, sk, stored);
        }),
      );
    },

    async write(writes) {
      if (writes.length === 0) return [];
      const checked = checkWrites(writes);
      const change = (): boolean[] => {
        purgeExpired();
        return checked.map(apply);
      };
      return db.write(change, { durable: true });
    },

    async remove(keys) {
      if (keys.length === 0) return;
      keys.forEach(checkKey);
      await db.write(() => keys.map(({ pk, sk }) => remove.run(pk, sk)), { durable: true });
    },

    async *scan<T>(pk: string, { prefix = '', after, descending, limit = Infinity }: ScanOptions = {}) {
      for (let left = limit, last = after ?? null; left > 0; ) {
        const bounds = { pk, prefix, after: last, max: Math.min(left, PAGE_ROWS) };
        const page = await db.read(() =>
          takePage((descending ? down : up).iterate(bounds)).map((stored) => toRow<T>(pk, stored[5], stored)),
        );
        const end = page.at(-1);
        if (!end) return;
        last = end.sk;
        left -= page.length;
        yield page;
      }
    },

    async *list(list: string, { before, limit = Infinity }: ListOptions = {}) {
      for (let left = limit, last: Listed = ['', '', '']; left > 0; left -= PAGE_ROWS) {
        const page = await db.read(() => listed.all(list, ...last, before ?? null, Math.min(left, PAGE_ROWS)));
        const end = page.at(-1);
        if (end) yield page.map(([, pk, sk]) => ({ pk, sk }));
        if (!end || page.length < PAGE_ROWS) return;
        last = end;
      }
    },
  };
}
