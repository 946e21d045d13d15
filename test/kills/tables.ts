// Holds the tables of two PostgreSQL destinations, one in each mode, against the rows of the shards.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Findings } from './audit.js';
import { changeOf } from './origins.js';
import { follow, type SeenRow } from './readers.js';

const MODES = ['latest', 'history'] as const;
const LOADERS = "SELECT FROM pg_stat_activity WHERE application_name = 'weir' AND datname = current_database()";

type Mode = (typeof MODES)[number];

/** A `latest` table cannot tell an insert from an update. */
const stateOf = ({ change }: SeenRow) => change.replace(/ (insert|update)/, '');

function rowsDue(mode: Mode, rows: SeenRow[]): string[] {
  if (mode === 'history') return rows.map(({ change }) => change);
  const last = new Map(rows.toSorted((a, b) => a.seq - b.seq).map((row) => [row.key, row]));
  return [...last.values()].filter(({ change }) => !change.endsWith(' delete')).map(stateOf);
}

/** `url` is that of an empty database. */
export async function watchTables(root: string, url: string) {
  const client = new pg.Client(url);
  await client.connect();
  const query = async (sql: string) => (await client.query(sql)).rows;
  const exists = async (table: string) => (await query(`SELECT to_regclass('${table}') AS id`))[0].id !== null;
  const nextTransaction = async () => Number((await query('SELECT pg_current_xact_id()::text AS id'))[0].id);
  let lastSeen = await nextTransaction();

  /** The last `seq` of the commits that the table says it holds, by the commits' own files. */
  async function seqHeld(mode: Mode, source: string): Promise<number> {
    const loads = `${mode}._weir_loads`;
    const [row] = (await exists(loads))
      ? await query(`SELECT last_commit FROM ${loads} WHERE source = '${source}'`)
      : [];
    for (let commit = Number(row?.last_commit ?? 0); commit > 0; commit--) {
      const { shards } = JSON.parse(readFileSync(join(root, 'commits', source, `${commit}.json`), 'utf8'));
      if (shards.length > 0) return shards.at(-1).lastSeq;
    }
    return 0;
  }

  async function rowsHeld(mode: Mode, source: string): Promise<string[]> {
    const rows = (await exists(`${mode}.${source}`)) ? await query(`TABLE ${mode}.${source}`) : [];
    return rows.map(({ _weir_key, _weir_op, version }) =>
      mode === 'history' ? changeOf(_weir_key, _weir_op, version) : `${_weir_key} ${version}`,
    );
  }

  return {
    destinations: Object.fromEntries(MODES.map((mode) => [mode, { type: 'postgres', url, schema: mode, mode }])),

    async untilWriting(signal: AbortSignal): Promise<void> {
      while ((await query(`${LOADERS} AND backend_xid IS NOT NULL`)).length === 0)
        await sleep(2, undefined, { signal });
    },

    /** Whether the server has rolled back a transaction since the last call. It waits for a dead loader's session to end. */
    async wasCutShort(): Promise<boolean> {
      while ((await query(LOADERS)).length > 0) await sleep(5);
      const from = lastSeen;
      lastSeen = await nextTransaction();
      const aborted = `SELECT FROM generate_series(${from}, ${lastSeen}) id WHERE pg_xact_status(id::text::xid8) = 'aborted'`;
      return (await query(aborted)).length > 0;
    },

    /** A table must hold exactly the commits that it says it does, and once `settled`, all. Until then it may have erased keys. */
    async audit(source: string, settled: boolean, erased: ReadonlySet<string>): Promise<Omit<Findings, 'doubled'>> {
      const found = { rows: 0, lost: [] as string[], repeated: [] as string[], faults: [] as string[] };
      const counts = (row: string) => settled || !erased.has(row.split(' ')[0]);
      const sealed = follow(root, source).rows;
      for (const mode of MODES) {
        const lastSeq = settled ? Infinity : await seqHeld(mode, source);
        const due = new Set(
          rowsDue(
            mode,
            sealed.filter(({ seq }) => seq <= lastSeq),
          ).filter(counts),
        );
        const held = new Set<string>();
        for (const row of (await rowsHeld(mode, source)).filter(counts)) {
          if (held.has(row)) found.repeated.push(`${mode}.${source}: ${row}`);
          else if (!due.has(row)) found.faults.push(`${mode}.${source} should not have "${row}"`);
          held.add(row);
        }
        for (const row of due) if (!held.has(row)) found.lost.push(`${mode}.${source}: ${row}`);
        found.rows += held.size;
      }
      return found;
    },

    close: () => client.end(),
  };
}

export type Tables = Awaited<ReturnType<typeof watchTables>>;
