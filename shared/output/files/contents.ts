// How a downloaded file gets into `files/`, and stays there for as long as a row needs it.
//
//   response ─► downloads/<sha256> ─► (its record will be staged) ─► claim ─► files/<sha256>.<ext>
//
// A download waits under `downloads/` until the run ends. So a page whose try is cut short keeps what it has got, and the
// file of a record that is filtered out or erased never reaches `files/`.
//
// Between a fetcher's look at `files/` and the staging of its record, no row names the file, and a sweep could remove
// it. So both first write to the content's row: the fetcher a claim, and the sweep a mark. Whichever comes second yields.
import { createHash } from 'node:crypto';
import { digest } from '../../base/digest.js';
import { Postponed } from '../../base/failures.js';
import type { StoredFile } from '../../base/stored-file.js';
import { changeRow } from '../../store/change-row.js';
import { downloadPath, fileContentKey, folder } from '../../store/layout.js';
import { BlobMissing } from '../../store/ports/blobs.js';
import type { Store } from '../../store/ports/store.js';

/** A smaller file is written in one call, under its checksum. A larger one streams to a draft first. */
const HELD_BYTES = 2 ** 20;
/** A sweep's mark that is older than this was left by a sweep that died. */
const MARK_LIFE_MS = 60_000;

export interface ContentRow {
  /** The first download chooses it, so that equal content under another name or type is still one file. */
  extension: string;
  /** `key` is a digest of the claiming record's key. It is absent if several records claim the file. */
  claim?: { run: string; key?: string | undefined } | undefined;
  /** When a sweep began to remove the file. */
  removingSince?: number | undefined;
}

/** What is known of a file's URL, so that it is asked for once in a walk, and with validators in the next. */
export interface UrlRow extends Omit<StoredFile, 'url'> {
  /** When the last walk that asked for it began. */
  walk: number;
  etag?: string | undefined;
  lastModified?: string | undefined;
}

export type Content = Pick<StoredFile, 'sha256' | 'bytes'>;

export const keyDigest = (key: string): string => digest(JSON.stringify(key));

export const filePath = (source: string, sha256: string, extension: string): string =>
  `${folder(source, 'files')}${sha256}.${extension}`;

export function parseFilePath(path: string): { sha256: string; extension: string } | undefined {
  const [, sha256, extension] = /\/([0-9a-f]{64})\.([a-z\d]+)$/.exec(path) ?? [];
  return sha256 && extension ? { sha256, extension } : undefined;
}

export async function measure(chunks: AsyncIterable<Buffer>): Promise<Content> {
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { sha256: hash.digest('hex'), bytes };
}

/** Writes a body under `downloads/` in bounded memory. A small one whose checksum is `known` is not written again. */
export async function saveDownload(
  { blobs, random }: Store,
  source: string,
  chunks: AsyncGenerator<Buffer>,
  known: string | undefined,
): Promise<Content> {
  const hash = createHash('sha256');
  const start: Buffer[] = [];
  let bytes = 0;
  const noted = (chunk: Buffer): Buffer => {
    hash.update(chunk);
    bytes += chunk.length;
    return chunk;
  };
  while (bytes <= HELD_BYTES) {
    const next = await chunks.next();
    if (next.done) {
      const sha256 = hash.digest('hex');
      if (sha256 !== known) await blobs.put(downloadPath(source, sha256), Buffer.concat(start));
      return { sha256, bytes };
    }
    start.push(noted(next.value));
  }
  async function* whole(): AsyncIterable<Buffer> {
    yield* start;
    for await (const chunk of chunks) yield noted(chunk);
  }
  const draft = downloadPath(source, `draft-${random.token()}`);
  await blobs.putStream(draft, whole());
  const sha256 = hash.digest('hex');
  if (sha256 !== known) await blobs.copy(draft, downloadPath(source, sha256));
  await blobs.remove([draft]);
  return { sha256, bytes };
}

/** The path of this content, with `extension` unless it already has another. */
export async function pathFor(store: Store, source: string, sha256: string, extension: string): Promise<string> {
  const row = await changeRow<ContentRow>(store, fileContentKey(source, sha256), (old) =>
    old ? undefined : { extension },
  );
  return filePath(source, sha256, row?.extension ?? extension);
}

async function isStored({ blobs }: Store, { path, bytes }: StoredFile): Promise<boolean> {
  try {
    // The port has no call that only asks whether an object exists, so this reads its last byte.
    await measure(blobs.getStream(path, { start: Math.max(0, bytes - 1) }));
    return true;
  } catch (error) {
    if (error instanceof BlobMissing) return false;
    throw error;
  }
}

/** Claims the file for the records with these keys, and puts it in `files/`. False if the store lacks its content. */
export async function publishFile(
  store: Store,
  source: string,
  file: StoredFile,
  keys: readonly string[],
  run: string,
): Promise<boolean> {
  const own = keys.length === 1 ? keyDigest(keys[0] as string) : undefined;
  await changeRow<ContentRow>(store, fileContentKey(source, file.sha256), (old) => {
    const now = store.clock.now();
    if (old?.removingSince !== undefined && Math.abs(now - old.removingSince) < MARK_LIFE_MS)
      throw new Postponed(now + 1_000, `The file ${file.path} is being removed, and will then be downloaded again.`);
    const held = old?.claim?.run === run ? old.claim : undefined;
    const key = held && held.key !== own ? undefined : own;
    if (held && held.key === key) return undefined;
    const extension = old?.extension ?? parseFilePath(file.path)?.extension ?? 'bin';
    return { extension, claim: { run, key } };
  });
  return (await store.blobs.copy(downloadPath(source, file.sha256), file.path)) || isStored(store, file);
}
