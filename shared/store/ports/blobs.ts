import { WeirError } from '../../base/errors.js';

export interface BlobEntry {
  path: string;
  bytes: number;
}

/** Thrown by `getStream` for an object that is not there. */
export class BlobMissing extends WeirError {
  constructor(location: string) {
    super(`${location} is missing from the store.`);
  }
}

/** Objects under slash-separated paths. An object appears whole or not at all, and a finished write is durable. */
export interface Blobs {
  /** Writes the object, or replaces it. With `ifAbsent`, an object that is there stays as it is. */
  put(path: string, content: Buffer, options?: { ifAbsent?: boolean }): Promise<void>;
  get(path: string): Promise<Buffer | undefined>;
  /**
   * Writes or replaces an object of any size, in bounded memory. If `chunks` throws, nothing is written and that
   * error is thrown on.
   */
  putStream(path: string, chunks: AsyncIterable<Buffer>): Promise<void>;
  /**
   * Reads an object from byte `start` on, in bounded memory. Nothing is opened before the first chunk is asked for,
   * which throws `BlobMissing` if there is no such object. The chunks never mix two versions: if the object is replaced
   * or removed meanwhile, the stream either goes on with the old one or throws.
   */
  getStream(path: string, options?: { start?: number }): AsyncIterable<Buffer>;
  /** Copies an object unless `to` is there already. False if `from` is gone, and then `to` is as it was. */
  copy(from: string, to: string): Promise<boolean>;
  /** Everything below a folder, given with its closing slash, in path order. */
  list(folder: string): AsyncIterable<BlobEntry>;
  /** Removes any number of objects; an absent one is no error. */
  remove(paths: readonly string[]): Promise<void>;
  /**
   * Removes the old versions that a versioned bucket keeps of the replaced and removed objects below a folder. A back end
   * that keeps none lacks this method.
   */
  removeOldVersions?(folder: string): Promise<void>;
  /** Where a user finds this path: a file name, or an `s3://` URL. */
  locate(path: string): string;
}
