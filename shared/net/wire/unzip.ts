// Unpacks the one file of a zip. A zip lists its files at its end, so it is first copied to a temporary file.
import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { messageOf } from '../../base/errors.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import { checkExpansion } from './decompress.js';

/** A Lambda function has 512 MB of temporary disk. */
const MAX_ZIP_MB = 450;
const MAX_ENTRIES = 1_000;
const READ_BYTES = 64 * 1024;
/** Folders, and the files that macOS and Windows add by themselves. */
const NO_DATA = /\/$|(?:^|\/)(?:__MACOSX\/|\.|thumbs\.db$|desktop\.ini$)/i;

type ReadAt = (position: number, length: number) => Promise<Buffer>;

/** Lets yauzl read a file that it does not own, so that this module alone decides when the file is closed. */
class FileSlices extends yauzl.RandomAccessReader {
  constructor(private readonly readAt: ReadAt) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    const { readAt } = this;
    async function* slices(): AsyncGenerator<Buffer> {
      for (let at = start; at < end; at += READ_BYTES) yield await readAt(at, Math.min(READ_BYTES, end - at));
    }
    return Readable.from(slices(), { objectMode: false });
  }
}

async function dataEntry(zip: ZipFile, extensions: readonly string[]): Promise<Entry> {
  if (zip.entryCount > MAX_ENTRIES) throw new Failure('fatal', `The zip has more than ${MAX_ENTRIES} files.`);
  const files: Entry[] = [];
  for await (const entry of zip.eachEntry()) if (!NO_DATA.test(entry.fileName)) files.push(entry);
  const fitting = files.filter(({ fileName }) => extensions.some((end) => fileName.toLowerCase().endsWith(`.${end}`)));
  const [entry, another] = files.length === 1 ? files : fitting;
  if (files.some(({ fileName }) => fileName === 'xl/workbook.xml'))
    throw new Failure('fatal', 'The body is an Excel workbook, which Weir does not read. Export it as CSV.');
  if (entry === undefined || another !== undefined) {
    const names = excerpt(files.map(({ fileName }) => fileName).join(', '));
    throw new Failure('fatal', `The zip must hold one file, or one .${extensions[0]} file. It holds: ${names}`);
  }
  if (entry.isEncrypted()) throw new Failure('fatal', 'The zip needs a password, and Weir reads no such zip.');
  return entry;
}

async function* dataIn(readAt: ReadAt, bytes: number, extensions: readonly string[]): AsyncGenerator<Buffer> {
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new FileSlices(readAt), bytes, {
      autoClose: false,
      lazyEntries: true,
    });
    const entry = await dataEntry(zip, extensions);
    // yauzl stops a file that outgrows the size that the zip states for it.
    checkExpansion(Math.min(bytes, entry.compressedSize), entry.uncompressedSize);
    let checksum = 0;
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error('its checksum is wrong');
  } catch (error) {
    throw error instanceof Failure
      ? error
      : new Failure('parse', `The zip is cut short or damaged: ${messageOf(error)}`);
  }
}

/** Among several files, the one with one of these `extensions` is read. */
export async function* unzip(packed: AsyncIterable<Buffer>, extensions: readonly string[]): AsyncGenerator<Buffer> {
  const path = join(tmpdir(), `weir-${randomUUID()}.zip`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // With no name, the file is gone when it is closed, even by a kill.
    await unlink(path);
    let bytes = 0;
    for await (const chunk of packed) {
      bytes += chunk.length;
      if (bytes > MAX_ZIP_MB * 2 ** 20)
        throw new Failure('fatal', `The zip is over the limit of ${MAX_ZIP_MB} MB. A gzip file may be larger.`);
      await file.appendFile(chunk);
    }
    const readAt: ReadAt = async (position, length) => {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
      return buffer.subarray(0, bytesRead);
    };
    yield* dataIn(readAt, bytes, extensions);
  } finally {
    await file.close();
  }
}
