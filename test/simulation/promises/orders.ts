// What the user has told Weir to take back from a source. The checks excuse that much, and no more.

export interface Orders {
  wasReset: boolean;
  wasRekeyed: boolean;
  /** The keys that an `erase` has named, whether or not it has ended. */
  erasing: Set<string>;
}

/** Finds the record with this key in the text of a file. */
export const recordPattern = (key: string) => new RegExp(`"id":"?${key.replace('.', '\\.')}"?,.*`, 'g');

/** The field that `--rekey` makes the key. It holds `x` and the record's id. */
export const NEW_KEY = 'alt';

export const isNewKey = (key: string) => key.startsWith('x');

/** The id by which an origin's history knows the record with this key. */
export const idOf = (key: string) => (isNewKey(key) ? key.slice(1) : key);
