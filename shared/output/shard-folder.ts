import type { ShardBy } from '../base/options/source-options.js';
import type { JsonObject, JsonValue } from '../base/records/json.js';
import { compilePath } from '../base/records/path.js';
import { parseTime } from '../base/records/time.js';
import { rememberLast } from '../base/remember-last.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const YEAR_10000 = Date.UTC(10_000, 0, 1);
const YEAR_1000 = Date.UTC(1000, 0, 1);

function timeFolder(at: number, everyMs: number): string {
  const start = new Date(Math.floor(at / everyMs) * everyMs).toISOString();
  const day = `dt=${start.slice(0, 10)}`;
  if (everyMs % DAY_MS === 0) return day;
  const hour = `${day}/hour=${start.slice(11, 13)}`;
  return everyMs % HOUR_MS === 0 ? hour : `${hour}/minute=${start.slice(14, 16)}`;
}

function idFolder(id: JsonValue | undefined, every: number): string {
  const digits = Array.isArray(id) ? '' : String(id);
  if (!/^-?\d{1,38}$/.test(digits)) return 'id_from=none';
  const [value, size] = [BigInt(digits), BigInt(every)];
  return `id_from=${value - (((value % size) + size) % size)}`;
}

/** Names the folder for a record fetched at `at`, in UTC. Without a usable time of its own, a row goes by `at`. */
export function shardFolders(by: ShardBy, timeZone: string): (record: JsonObject | undefined, at: number) => string {
  if (by.kind === 'fetch') {
    const everyMs = by.every === 'day' ? DAY_MS : HOUR_MS;
    const folderOf = rememberLast((period: number) => timeFolder(period * everyMs, everyMs));
    return (_record, at) => folderOf(Math.floor(at / everyMs));
  }
  const field = compilePath(by.field);
  if (by.kind === 'id') return (record) => idFolder(record && field.get(record), by.every);
  return (record, at) => {
    const own = parseTime((record && field.get(record)) ?? null, timeZone);
    return timeFolder(own !== undefined && own >= YEAR_1000 && own < YEAR_10000 ? own : at, by.everyMs);
  };
}
