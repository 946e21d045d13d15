import { WeirError } from '../../base/errors.js';
import { MAX_DELAY_MS, type Outgoing } from '../ports/queue.js';
import { MAX_VALUE_BYTES, type RowKey, type StoredRow, type Write } from '../ports/table.js';

// The limits are those of AWS. Both back ends enforce them, so that what runs on a laptop also runs deployed.
const MAX_PARTITION_BYTES = 2048;
const MAX_ORDER_BYTES = 1024;
const MAX_BODY_BYTES = 256 * 1024;
const MAX_PATH_BYTES = 1024;

function checkSize(text: string, maxBytes: number, what: string): void {
  // A UTF-16 unit takes three bytes at most, so most texts need no counting.
  if (text !== '' && text.length * 3 <= maxBytes) return;
  const bytes = Buffer.byteLength(text);
  if (bytes > 0 && bytes <= maxBytes) return;
  throw new WeirError(
    `${what} must have 1 to ${maxBytes} bytes, but has ${bytes}: ${JSON.stringify(text.slice(0, 80))}`,
  );
}

export function checkKey({ pk, sk }: RowKey): void {
  checkSize(pk, MAX_PARTITION_BYTES, "A row's partition key");
  checkSize(sk, MAX_ORDER_BYTES, "A row's sort key");
}

/** One string for each distinct key. */
export function keyId({ pk, sk }: RowKey): string {
  return `${pk.length}:${pk}${sk}`;
}

export type CheckedWrite = { put: StoredRow; json: string; over: string | null } | { delete: RowKey; over: string };

/** Serialises every value, and refuses the whole call before any of it takes effect. */
export function checkWrites(writes: readonly Write[]): CheckedWrite[] {
  const seen = new Map<string, Set<string>>();
  return writes.map((write) => {
    const key = 'put' in write ? write.put : write.delete;
    checkKey(key);
    let partition = seen.get(key.pk);
    if (partition === undefined) {
      partition = new Set();
      seen.set(key.pk, partition);
    }
    if (partition.size === partition.add(key.sk).size)
      throw new Error(`One call writes the row ${key.pk} ${key.sk} twice.`);
    if (!('put' in write)) return write;

    const { value, listing } = write.put;
    const json = JSON.stringify(value ?? null);
    if (json.length * 3 > MAX_VALUE_BYTES) checkSize(json, MAX_VALUE_BYTES, `The row ${key.pk} ${key.sk}`);
    if (listing) {
      checkSize(listing.list, MAX_PARTITION_BYTES, "A list's name");
      checkSize(listing.order, MAX_ORDER_BYTES, "A row's order in its list");
    }
    return { put: write.put, json, over: write.over };
  });
}

export interface CheckedMessage {
  body: string;
  delayMs: number;
}

export function checkMessage({ body, delayMs = 0 }: Outgoing): CheckedMessage {
  checkSize(body, MAX_BODY_BYTES, 'A message');
  return { body, delayMs: delayMs > 0 ? Math.min(Math.ceil(delayMs), MAX_DELAY_MS) : 0 };
}

/** Refuses a path that a file system would resolve to somewhere else than S3 does, such as outside the store. */
export function checkPath(path: string): string {
  checkSize(path, MAX_PATH_BYTES, 'A path');
  if (path.split('/').some((name) => name === '' || name === '.' || name === '..' || /[\\\p{Cc}]/u.test(name))) {
    throw new WeirError(`${JSON.stringify(path)} is not a path inside the store.`);
  }
  return path;
}

export function checkFolder(folder: string): string {
  if (!folder.endsWith('/')) throw new Error(`The folder ${JSON.stringify(folder)} lacks its closing slash.`);
  return `${checkPath(folder.slice(0, -1))}/`;
}
