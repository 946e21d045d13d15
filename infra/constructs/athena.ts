// The tables and views through which Athena reads the shards. No CDK is imported here.
//
// A record's fields are not known until it is fetched, and may change. The JSON SerDes need them all declared, fold
// their case and fail a query at one value of another type. So a table has one column, which is the row as JSON.

import { UsageError } from '../../shared/base/errors.js';
import type { ShardBy } from '../../shared/base/options/source-options.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** Athena looks into every projected folder that a query does not rule out, and nothing was fetched before this. */
const FETCH_DAYS = '2026-01-01,NOW';
const RECORD_DAYS = '1970-01-01,NOW+10YEARS';

/** The `projection.<column>.*` properties of each partition column, in the order of the folders. */
export type Projection = Record<string, Record<string, string>>;

export function projectionOf(by: ShardBy): Projection {
  // Ids have no upper bound and may be `none`, so a query has to name the ranges that it wants.
  if (by.kind === 'id') return { id_from: { type: 'injected' } };
  const everyMs = by.kind === 'time' ? by.everyMs : by.every === 'day' ? DAY_MS : HOUR_MS;
  const range = by.kind === 'time' ? RECORD_DAYS : FETCH_DAYS;
  return {
    dt: { type: 'date', format: 'yyyy-MM-dd', range, interval: '1', 'interval.unit': 'DAYS' },
    // Minute folders are read as part of their hour. Projected, they would be 35 million, and a query may read one million.
    ...(everyMs % DAY_MS !== 0 && { hour: { type: 'integer', range: '0,23', digits: '2' } }),
  };
}

/** Athena takes lower-case letters, digits and underscores. */
export const athenaName = (name: string): string => name.toLowerCase().replaceAll('-', '_');

export function tableNames(source: string): { partitioned: string; all: string; latest: string } {
  const name = athenaName(source);
  return { partitioned: name, all: `${name}_all`, latest: `${name}_latest` };
}

export function refuseSharedTables(sources: readonly string[]): void {
  const owners = new Map<string, string>();
  for (const source of sources) {
    for (const table of Object.values(tableNames(source))) {
      if (owners.has(table)) {
        throw new UsageError(
          `The sources ${owners.get(table)} and ${source} would both have the Glue table ${table}. ` +
            'Rename one, or set aws.glue to false.',
        );
      }
      owners.set(table, source);
    }
  }
}

export const LATEST_COLUMNS = [
  { name: 'key', type: 'varchar' },
  { name: 'seq', type: 'bigint' },
  { name: 'url', type: 'varchar' },
  { name: 'run', type: 'varchar' },
  { name: 'fetched_at', type: 'varchar' },
  { name: 'record', type: 'varchar' },
] as const;

/** Over the table that has no partitions, since a key's newest row may be in a folder that no projection names. */
export function latestSql(database: string, source: string): string {
  const fact = (name: string): string => `json_extract_scalar(record, '$._weir.${name}')`;
  return `SELECT "key", seq, ${fact('url')} AS url, ${fact('run')} AS run, ${fact('fetchedAt')} AS fetched_at, record
FROM (
  SELECT *, row_number() OVER (PARTITION BY "key" ORDER BY seq DESC) AS place
  FROM (
    SELECT record, ${fact('key')} AS "key", CAST(${fact('seq')} AS bigint) AS seq
    FROM "${database}"."${tableNames(source).all}"
  )
)
WHERE place = 1 AND ${fact('op')} <> 'delete'`;
}
