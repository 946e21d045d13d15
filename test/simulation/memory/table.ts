import { type CheckedWrite, keyId } from '../../../shared/store/backends/limits.js';
import type { ListOptions, RowKey, ScanOptions, StoredRow } from '../../../shared/store/ports/table.js';

export interface TableHooks {
  now(): number;
  /** How long the index takes to show a write. */
  indexLag(): number;
  /** For how long after a write a stale read still gives the row before it. */
  staleMs?: number;
  onWrite?(key: RowKey, value: unknown, old: unknown, rev?: string): void;
}

export type MemoryTable = ReturnType<typeof memoryTable>;

const inUtf8 = (text: string) => (/^[ -~]*$/.test(text) ? text : Buffer.from(text).toString('latin1'));
const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);

/** Readers share one copy of a row, which none of them can change. */
function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) for (const part of Object.values(value)) frozen(part);
  return Object.freeze(value);
}

export function memoryTable({ now, indexLag, staleMs = 0, onWrite }: TableHooks) {
  const partitions = new Map<string, Map<string, StoredRow>>();
  /** The rows on each list, and the list that each row is on. */
  const index = new Map<string, Map<string, StoredRow>>();
  const listOf = new Map<string, Map<string, StoredRow>>();
  const replaced = new Map<string, { row: StoredRow | undefined; until: number }>();
  let unindexed: { at: number; id: string; row: StoredRow | undefined }[] = [];

  function set(key: RowKey, row: StoredRow | undefined) {
    const partition = partitions.get(key.pk) ?? new Map<string, StoredRow>();
    partitions.set(key.pk, partition);
    const old = partition.get(key.sk);
    if (staleMs > 0) replaced.set(keyId(key), { row: old, until: now() + staleMs });
    if (row) partition.set(key.sk, row);
    else partition.delete(key.sk);
    if (row?.listing?.list !== old?.listing?.list || row?.listing?.order !== old?.listing?.order) {
      // One row's changes reach the index in order; those of two rows need not.
      const id = keyId(key);
      const at = Math.max(now() + indexLag(), unindexed.findLast((change) => change.id === id)?.at ?? 0);
      unindexed.push({ at, id, row });
    }
    return old?.value;
  }

  function catchUp() {
    const time = now();
    for (const { at, id, row } of unindexed) {
      if (at > time) continue;
      listOf.get(id)?.delete(id);
      if (!row?.listing) continue;
      const list = index.get(row.listing.list) ?? new Map<string, StoredRow>();
      index.set(row.listing.list, list.set(id, row));
      listOf.set(id, list);
    }
    unindexed = unindexed.filter(({ at }) => at > time);
  }

  function remove(key: RowKey) {
    const old = set(key, undefined);
    onWrite?.(key, undefined, old);
  }

  return {
    remove,
    catchUp,
    read<T>({ pk, sk }: RowKey): StoredRow<T> | undefined {
      return partitions.get(pk)?.get(sk) as StoredRow<T> | undefined;
    },
    readStale<T>(key: RowKey): StoredRow<T> | undefined {
      const last = replaced.get(keyId(key));
      return (last && last.until > now() ? last.row : partitions.get(key.pk)?.get(key.sk)) as StoredRow<T> | undefined;
    },
    write(write: CheckedWrite): boolean {
      const key = 'put' in write ? write.put : write.delete;
      const rev = partitions.get(key.pk)?.get(key.sk)?.rev ?? null;
      if (rev === ('put' in write ? write.put.rev : null)) return true;
      if (rev !== write.over) return false;
      if ('put' in write) {
        const { pk, sk, rev, listing, expiresAt } = write.put;
        const value = frozen(JSON.parse(write.json));
        const old = set(key, { pk, sk, rev, value, listing, expiresAt });
        onWrite?.(key, value, old, rev);
      } else {
        remove(key);
      }
      return true;
    },
    scan<T>(pk: string, { prefix = '', after, descending, limit }: ScanOptions = {}): StoredRow<T>[] {
      const partition = partitions.get(pk);
      if (!partition?.size) return [];
      const direction = descending ? -1 : 1;
      const order = (a: string, b: string) => direction * compare(inUtf8(a), inUtf8(b));
      return [...partition.values()]
        .filter(({ sk }) => sk.startsWith(prefix) && (after === undefined || order(sk, after) > 0))
        .sort((a, b) => order(a.sk, b.sk))
        .slice(0, limit) as StoredRow<T>[];
    },
    list(list: string, { before, limit }: ListOptions = {}): RowKey[] {
      if (unindexed.length > 0) catchUp();
      const orderOf = ({ listing }: StoredRow) => inUtf8(listing?.order ?? '');
      return [...(index.get(list)?.values() ?? [])]
        .filter((row) => before === undefined || orderOf(row) < inUtf8(before))
        .sort((a, b) => compare(orderOf(a), orderOf(b)))
        .slice(0, limit)
        .map(({ pk, sk }) => ({ pk, sk }));
    },
  };
}
