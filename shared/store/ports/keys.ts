/** A page of a scan. Another scan goes on behind it if it is given `end`. */
export interface Page<Item> {
  items: Item[];
  end: string;
}

/** What is known of a record's key. */
export interface KeyState {
  /** The fingerprint of the newest row; `null` once the key is deleted. */
  hash: string | null;
  version: string;
  /** The `seq` of the newest row. */
  seq: number;
  /** The last walk in which anything gave the key. */
  seen: number;
  owner?: string | undefined;
  /** The last walk in which the key's owner gave it. */
  ownerSeen?: number | undefined;
  /** The `seq` of a row whose fingerprint a changed `ignore` has replaced here. */
  rehashed?: number | undefined;
  /** The key was erased, and the sealer drops every later entry for it. */
  erased?: boolean | undefined;
}

export interface StoredKey {
  /** Any text, of any length. */
  key: string;
  /** Names the write that gave this state. */
  rev: string;
  state: KeyState;
}

/** The key, the revision that it must still have or `null` if it must be absent, and its next state. */
export type KeyUpdate = [key: string, over: string | null, state: KeyState];

/** The state of each source's keys. A call that throws may have taken effect in whole, in part or not at all. */
export interface Keys {
  /** Consistent reads, in the order of `keys`, of any number of keys, repeats included. */
  get(source: string, keys: readonly string[]): Promise<(StoredKey | undefined)[]>;

  /**
   * Durably gives each key its next state and the revision `rev`, unless its revision is no longer the one that the
   * update names. So a repeated or a late call changes nothing. No key may be repeated.
   */
  advance(source: string, rev: string, updates: readonly KeyUpdate[]): Promise<void>;

  /** Deletes those of `keys` that have the revision `rev`. */
  retract(source: string, rev: string, keys: readonly string[]): Promise<void>;

  /** Deletes all of a source's keys, or all but the erased ones. */
  clear(source: string, options?: { keepErased?: boolean }): Promise<void>;

  /** A source's keys lie in this many parts, which can be scanned side by side. */
  readonly parts: number;

  /**
   * One part, counted from 0, in an order of the back end's own and in pages that are never empty. Each page is a
   * consistent read. An erased key that is long or not ASCII is known only by a digest, which stands in for it.
   */
  scan(source: string, part: number, after?: string): AsyncIterable<Page<StoredKey>>;

  /**
   * Says what is wrong if the keys are not those that the table's commits wrote. They may be ahead of the table unless
   * `isSettled` says that no commit is being finished. A back end that keeps its keys in the table lacks this method.
   */
  mismatch?(source: string, options: { isSettled: boolean }): Promise<string | undefined>;
}
