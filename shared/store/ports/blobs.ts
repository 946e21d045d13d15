export interface BlobEntry {
  path: string;
  bytes: number;
}

/** Whole objects under slash-separated paths. Nobody ever sees part of one, and a finished write is durable. */
export interface Blobs {
  /** Writes the object, or replaces it. With `ifAbsent`, an object that is there stays as it is. */
  put(path: string, content: Buffer, options?: { ifAbsent?: boolean }): Promise<void>;
  get(path: string): Promise<Buffer | undefined>;
  /** Copies an object unless `to` is there already. False if `from` is gone, and then `to` is as it was. */
  copy(from: string, to: string): Promise<boolean>;
  /** Everything below a folder, given with its closing slash, in path order. */
  list(folder: string): AsyncIterable<BlobEntry>;
  /** Removes any number of objects; an absent one is no error. */
  remove(paths: readonly string[]): Promise<void>;
  /** Where a user finds this path: a file name, or an `s3://` URL. */
  locate(path: string): string;
}
