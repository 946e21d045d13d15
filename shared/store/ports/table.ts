export interface RowKey {
  /** At most 2,048 bytes. */
  pk: string;
  /** At most 1,024 bytes. Rows of a partition are ordered by its UTF-8 bytes. */
  sk: string;
}

/** A row's place in the table's one sparse index. Rewriting a row with the same listing leaves the index alone. */
export interface Listing {
  list: string;
  order: string;
}

export interface StoredRow<T = unknown> extends RowKey {
  /** The writer's own token, new with every write. */
  rev: string;
  /** Plain JSON of at most `MAX_VALUE_BYTES`. */
  value: T;
  listing?: Listing | undefined;
  /** Epoch milliseconds after which the row may vanish, perhaps days later. */
  expiresAt?: number | undefined;
}

export const MAX_VALUE_BYTES = 380_000;

/** `over` is the revision that the row must have now, or `null` if it must be absent. */
export type Write = { put: StoredRow; over: string | null } | { delete: RowKey; over: string };

export interface ReadOptions {
  /** Allows an eventually consistent read, which costs half as much on AWS. */
  stale?: boolean;
}

export interface ScanOptions {
  /** Only rows whose `sk` starts with this. */
  prefix?: string;
  /** Only rows that come after this `sk` in the scan's direction. */
  after?: string;
  descending?: boolean;
  limit?: number;
}

export interface ListOptions {
  /** Only entries whose `order` sorts strictly before this. */
  before?: string;
  limit?: number;
}

/**
 * A table whose every write is a compare-and-swap on the row's revision. There are no transactions. A call that
 * throws may have taken effect in whole, in part or not at all.
 */
export interface Table {
  /** Consistent reads unless `stale`, in the order of `keys`, of any number of keys, repeats included. */
  read<T>(keys: readonly RowKey[], options?: ReadOptions): Promise<(StoredRow<T> | undefined)[]>;

  /**
   * Says for each write, durably and independently, whether it took effect. A put that finds its own `rev` in place
   * succeeded earlier and lost its reply, so it counts; so does a delete that finds no row. No key may be repeated.
   */
  write(writes: readonly Write[]): Promise<boolean[]>;

  /** Deletes rows whatever their revision. */
  remove(keys: readonly RowKey[]): Promise<void>;

  /** One partition in `sk` order, in pages that are never empty. Each page is a consistent read. */
  scan<T>(pk: string, options?: ScanOptions): AsyncIterable<StoredRow<T>[]>;

  /** The keys on one list of the index, by `order`, in pages that are never empty. The index may be stale. */
  list(list: string, options?: ListOptions): AsyncIterable<RowKey[]>;
}
